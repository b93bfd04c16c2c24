import { Model, Normal, sample } from 'cobnut';
import { expect, test } from 'vitest';
import { eightSchools } from '../support/models.js';

test('memory that runs out is reported, and the next call works', async () => {
  const model = new Model().addVariable('x', new Normal(0, 1), { shape: 2 ** 23 });
  await expect(sample(model, { keep: [], chains: 1, workers: 1 })).rejects.toThrow(/out of memory/);
  expect((await sample(eightSchools(), { workers: 1 })).trace.mu).toHaveLength(4000);
});
