// Simulated orbits, as the tables that an observer would have.
import { Model, Normal, priorPredictive, type Values } from 'cobnut';
import { type Amplitudes, predictOrbit } from 'cobnut/interferometry';

interface Design {
  truth: Record<string, number>;
  amplitudes?: Amplitudes;
  /** How many epochs there are, from when, over how many days, and with what error. */
  positions: Campaign;
  velocities?: Campaign;
}

interface Campaign {
  count: number;
  first: number;
  span: number;
  error: number;
}

const DESIGNS: Record<string, Design> = {
  masses: {
    truth: { period: 71.3, ecc: 0.38, a_mas: 11.6, inc: 58, omega: 70, Omega: 130, t_peri: 60010 },
    amplitudes: { massRatio: 0.72, parallax: 24, gamma: -8 },
    positions: { count: 12, first: 59800, span: 500, error: 0.12 },
    velocities: { count: 22, first: 59700, span: 700, error: 0.9 },
  },
  visual: {
    truth: { period: 1100, ecc: 0.3, a_mas: 25, inc: 55, omega: 70, Omega: 130, t_peri: 59780 },
    positions: { count: 14, first: 59000, span: 1500, error: 0.4 },
  },
  arc: {
    truth: { period: 9000, ecc: 0.25, a_mas: 300, inc: 40, omega: 150, Omega: 60, t_peri: 57000 },
    positions: { count: 8, first: 58000, span: 2600, error: 3 },
  },
};

async function noise(count: number, seed: number): Promise<number[]> {
  const model = new Model().addVariable('z', new Normal(0, 1), { shape: count });
  return (await priorPredictive(model, { nSamples: 1, seed })).samples.z[0] as number[];
}

/** A table of two predicted columns, at uneven times and with noise. */
async function observed(
  design: Design,
  { count, first, span, error }: Campaign,
  fields: ['dra', 'ddec'] | ['rv1', 'rv2'],
) {
  const z = await noise(3 * count, count);
  const times = Array.from({ length: count }, (_, i) =>
    Number((first + (span * (i + 0.3 * z[i])) / count).toFixed(3)),
  ).sort((a, b) => a - b);
  const predicted = predictOrbit(design.truth, times, design.amplitudes);
  const rows = times.map((mjd, i) => {
    const cells = fields.map(
      (field, j) => `${((predicted[field] as Float64Array)[i] + error * z[(j + 1) * count + i]).toFixed(3)},${error}`,
    );
    return `${mjd},${cells.join()}\n`;
  });
  return `mjd,${fields.map((field) => `${field},${field}_err`).join()}\n${rows.join('')}`;
}

export async function example(name: string): Promise<{ tables: { name: string; text: string }[]; truth: Values }> {
  if (!Object.hasOwn(DESIGNS, name)) throw new Error(`There is no example named ${name}.`);
  const design = DESIGNS[name];
  const tables = [{ name: 'positions.csv', text: await observed(design, design.positions, ['dra', 'ddec']) }];
  if (design.velocities)
    tables.push({ name: 'velocities.csv', text: await observed(design, design.velocities, ['rv1', 'rv2']) });
  return { tables, truth: design.truth };
}
