// What passes between a page and the worker that computes for it.

/** What any task can tell its page. */
export interface Common {
  /** The input is sound, so the last result may be replaced. */
  begin(): void;
  report(stage: string, fraction?: number): void;
  offer(label: string, filename: string, contents: BlobPart): void;
}

/** A task calls the page's handlers, `Events`, as if they were in its own thread. */
export type Page<Events> = Common & Events;

export type Reply = { event: string; args: unknown[] } | { result: unknown } | { error: string };

/** Call it whenever the library reports: only then has it accepted the settings. It acts the first time. */
export function beginning(page: Common, announce: () => void): () => void {
  let hasBegun = false;
  return () => {
    if (hasBegun) return;
    hasBegun = true;
    page.begin();
    announce();
  };
}
