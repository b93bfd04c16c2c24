// Models to start from. The eight schools are from Rubin (1981); the other data were drawn from their models.

export const EXAMPLES: Record<string, { code: string; data: string }> = {
  schools: {
    code: `// Coaching effects in eight schools, partly pooled.
const model = new Model({ data });
model.addVariable('mu', new Normal(0, 5));
model.addVariable('tau', new HalfCauchy(5));
model.addVariable('z', new Normal(0, 1), { shape: 8 });
model.deterministic('theta', 'mu + tau * z');
model.observe('y', new Normal('theta', 'sigma'));
`,
    data: 'y,sigma\n28,15\n8,10\n-3,16\n7,11\n-1,9\n1,11\n18,10\n12,18\n',
  },
  line: {
    code: `// A straight line with outliers. Try Normal in place of StudentT.
const model = new Model({ data });
model.addVariable('intercept', new Normal(0, 10));
model.addVariable('slope', new Normal(0, 10));
model.addVariable('sigma', new HalfNormal(2));
model.addVariable('nu', new Gamma(2, 0.1), { lower: 1 });
model.observe('y', new StudentT('nu', 'intercept + slope * x', 'sigma'));
`,
    data: `x,y
0,1.07
0.5,1.41
1,2.61
1.5,2.20
2,2.47
2.5,2.36
3,3.55
3.5,4.10
4,4.15
4.5,4.52
5,4.94
5.5,5.99
6,6.54
6.5,6.25
7,5.88
7.5,6.18
8,7.27
8.5,8.49
9,8.14
9.5,4.89
`,
  },
  logistic: {
    code: `// Dose and response in three laboratories. Text columns are numbered from 0.
const model = new Model({ data });
model.addVariable('offset', new Normal(0, 2), { shape: 3 });
model.addVariable('slope', new Normal(0, 3));
const logit = 'offset[lab] + slope * log(dose)';
model.observe('responded', new Binomial('treated', { logit }));
model.deterministic('ed50', 'exp(-mean(offset) / slope)');
`,
    data: `lab,dose,treated,responded
Basel,0.5,20,2
Basel,1,20,5
Basel,2,20,8
Basel,4,20,12
Basel,8,20,18
Kyoto,0.5,20,2
Kyoto,1,20,4
Kyoto,2,20,14
Kyoto,4,20,14
Kyoto,8,20,18
Leeds,0.5,20,3
Leeds,1,20,9
Leeds,2,20,14
Leeds,4,20,19
Leeds,8,20,18
`,
  },
  peak: {
    code: `// Photon counts: an emission line on a flat background.
const model = new Model({ data });
model.addVariable('background', new LogNormal(2, 1));
model.addVariable('height', new LogNormal(3, 1));
model.addVariable('centre', new Normal(6.4, 0.1));
model.addVariable('width', new LogNormal(-2, 0.5));
const line = 'height * exp(-0.5 * ((keV - centre) / width)^2)';
model.observe('counts', new Poisson(\`background + \${line}\`));
`,
    data: `keV,counts
5.9,11
5.95,9
6,2
6.05,3
6.1,9
6.15,12
6.2,10
6.25,19
6.3,22
6.35,25
6.4,21
6.45,29
6.5,31
6.55,18
6.6,15
6.65,11
6.7,8
6.75,6
6.8,5
6.85,7
6.9,8
`,
  },
};
