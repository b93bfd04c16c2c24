import { contrastLimits, fitBinary, OIData, readOIFITS, searchBinary, vltiOIData } from 'cobnut/interferometry';
import { observed, realData } from '../../support/binaries.js';
import { hasShared, sharedBytes, sharedPath } from '../../support/files.js';
import { peer, row, seconds, timed } from '../harness.js';

const options = (maxSep, seed = 1) => ({ workers: 0, maxSep, seed });

for (const frames of [15, 150]) {
  const hourAngles = Array.from({ length: frames }, (_, i) => (6 * i) / frames - 3);
  const data = observed({ dra: 12, ddec: -7, flux: 0.02 }, vltiOIData({ hourAngles }), 1);
  const work = (seed) => fitBinary(data, options(100, seed));
  const time = frames > 15 ? (await timed(() => work(1))).seconds : await seconds(work, 1);
  row(`fitBinary, simulated, ${data.nVis + data.nPhi} points`, time, 's');
}

if (hasShared) {
  const axCir = realData('pionier_axcir.oifits');
  const grid = peer('binaries', { path: sharedPath('data/oifits/pionier_axcir.oifits'), maxSep: 84, every: 5 });
  const name = `PMOIRED's gridFit alone (scaled from ${grid?.timed} of its ${grid?.starts} starts)`;
  row(
    'fitBinary, AX Cir to 84 mas, with 4 × 1,000 draws',
    await seconds((seed) => fitBinary(axCir, options(84, seed)), 3),
    's',
    { [name]: grid?.seconds },
  );
  row('searchBinary, AX Cir to 84 mas', await seconds(() => searchBinary(axCir, options(84)), 3), 's', {
    [name]: grid?.seconds,
  });
  row('contrastLimits, AX Cir to 84 mas', await seconds(() => contrastLimits(axCir, options(84)), 3), 's');

  const { seconds: reading, result: amber } = await timed(() =>
    readOIFITS(sharedBytes('data/oifits/amber_mystery_medh.oifits.gz')),
  );
  row('readOIFITS, AMBER, 124,928 points, gzipped', reading, 's');
  // A tenth of the exposures, spread over the nights.
  const kept = (errors, sampleOf) => errors.map((error, i) => (amber.frame[sampleOf(i)] % 10 === 0 ? error : NaN));
  const tenth = new OIData({
    ...amber,
    dVis: kept(amber.dVis, (i) => i),
    dPhi: kept(amber.dPhi, (i) => amber.triangles[i][0]),
  });
  for (const data of [tenth, amber])
    row(
      `fitBinary, AMBER, ${data.nVis + data.nPhi} points, with 1 × 1,000 draws`,
      (await timed(() => fitBinary(data, { ...options(), chains: 1 }))).seconds,
      's',
    );
}
