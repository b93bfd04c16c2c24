// The tools compute here, so that reading a large file or running a reader's code cannot freeze the page.
import { binary } from '../binary/task.js';
import { image } from '../image/task.js';
import { checkTables } from '../orbit/tables.js';
import { orbit } from '../orbit/task.js';
import { checkData, playground } from '../playground/task.js';
import type { Reply } from './messages.js';
import { checkObservations } from './observations.js';

const tasks = { binary, image, orbit, playground, checkObservations, checkTables, checkData };
export type Tasks = typeof tasks;

const reply = (message: Reply) => postMessage(message);
const page = new Proxy(
  {},
  {
    get:
      (_, event: string) =>
      (...args: unknown[]) =>
        reply({ event, args }),
  },
);

addEventListener('message', async ({ data }: MessageEvent<{ name: keyof Tasks; input: never }>) => {
  try {
    reply({ result: await tasks[data.name](data.input, page as never) });
  } catch (error) {
    reply({ error: error instanceof Error ? error.message : String(error) });
  }
});
