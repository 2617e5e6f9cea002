/** Folders that a tool makes and can make again, each with the files that mark that tool's project. */
const GENERATED: [folders: string[], marker: RegExp][] = [
  [['node_modules', '.next', '.nuxt', '.svelte-kit', '.turbo', '.parcel-cache'], /^package\.json$/],
  [['target'], /^(Cargo\.toml|pom\.xml|build\.sbt)$/],
  [
    ['.venv', '.tox', '.mypy_cache', '.pytest_cache', '.ruff_cache'],
    /^(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|requirements.*\.txt)$/,
  ],
  [['__pycache__'], /\.py$/],
  [['.zig-cache', 'zig-cache', 'zig-out'], /^build\.zig$/],
  [['.gradle'], /^(build|settings)\.gradle(\.kts)?$/],
  [['_build'], /^(mix\.exs|dune-project)$/],
  [['.build'], /^Package\.swift$/],
  [['.dart_tool'], /^pubspec\.yaml$/],
  [['.stack-work'], /^stack\.yaml$/],
  [['dist-newstyle'], /\.cabal$/],
];

export const MARKERS = new Map(
  GENERATED.flatMap(([folders, marker]) => folders.map((name) => [name, marker] as const)),
);
