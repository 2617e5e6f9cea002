// For `npm run coverage`. Every process that a test starts reports what it ran of the bundles.
export default {
  name: 'tenure',
  outputDir: 'coverage',
  reports: ['v8', 'console-details'],
  entryFilter: ({ url }) => url.includes(`${import.meta.dirname}/dist/`),
  sourceFilter: (path) => path.startsWith('src/'),
};
