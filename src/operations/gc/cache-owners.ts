import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { listFolder, realPathIfPresent } from '../../base/files.js';
import { remembered } from '../../base/memory.js';
import { findProgram } from '../../platform/programs.js';
import { type RunOptions, runProgram } from '../../platform/run-program.js';
import type { ManagerName } from './holders/package-managers.js';
import { linksIntoUvCache } from './uv-links.js';

/** How one package manager keeps and clears its downloads. */
export interface CacheOwner {
  name: ManagerName;
  programs: string[];
  /** Where the cache is, as far as can be told without the program. */
  usualFolder(): string;
  /** Where the program says that it is. */
  askFolder?(program: string): Promise<string>;
  /** Why its command must not be run. */
  objection?(program: string, folder: string): string | undefined | Promise<string | undefined>;
  cleanWords(folder: string): string[];
}

export type CacheLocation = { owner: CacheOwner; folder: string } & (
  { program: string } | { problem: string }
);

const { env } = process;
const inHome = (variable: string, usual: string): string => env[variable] || join(homedir(), usual);
const userCache = (name: string): string => join(inHome('XDG_CACHE_HOME', '.cache'), name);

/** Away from any project's own settings. No wrapper may download the program, and npm writes no log. */
export function managerOptions(): RunOptions {
  return {
    cwd: homedir(),
    env: {
      COREPACK_ENABLE_NETWORK: '0',
      RUSTUP_AUTO_INSTALL: '0',
      PIP_DISABLE_PIP_VERSION_CHECK: '1',
      npm_config_update_notifier: 'false',
      npm_config_logs_max: '0',
      // pnpm would fetch the release that a package.json names. Release 11 renamed the setting.
      npm_config_manage_package_manager_versions: 'false',
      pnpm_config_pm_on_fail: 'ignore',
      NO_COLOR: '1',
    },
  };
}

const ask = (...argv: string[]): Promise<string> => runProgram(argv, managerOptions());

const UV_ENTRY = /^([a-z-]+-v\d+|CACHEDIR\.TAG|\.gitignore|\.lock|\.tmp\w+)$/;

const NPM: CacheOwner = {
  name: 'npm',
  programs: ['npm'],
  usualFolder: () => join(env.NPM_CONFIG_CACHE || inHome('npm_config_cache', '.npm'), '_cacache'),
  // The folder around it also holds the programs that npx runs.
  askFolder: async (npm) => join(await ask(npm, 'config', 'get', 'cache'), '_cacache'),
  cleanWords: (folder) => ['cache', 'clean', '--force', '--cache', dirname(folder)],
};

const OWNERS: CacheOwner[] = [
  NPM,
  {
    name: 'pnpm',
    programs: ['pnpm'],
    usualFolder: () => join(env.PNPM_HOME || join(inHome('XDG_DATA_HOME', '.local/share'), 'pnpm'), 'store'),
    askFolder: (pnpm) => ask(pnpm, 'store', 'path'),
    cleanWords: (folder) => ['store', 'prune', '--store-dir', dirname(folder)],
  },
  {
    name: 'uv',
    programs: ['uv'],
    usualFolder: () => env.UV_CACHE_DIR || userCache('uv'),
    askFolder: (uv) => ask(uv, 'cache', 'dir'),
    objection(_, folder) {
      const foreign = listFolder(folder).find((name) => !UV_ENTRY.test(name));
      return foreign ? `uv would also delete ${foreign}, which is not its own` : linksIntoUvCache(folder);
    },
    cleanWords: (folder) => ['cache', 'clean', '--cache-dir', folder],
  },
  {
    name: 'pip',
    programs: ['pip', 'pip3'],
    usualFolder: () => env.PIP_CACHE_DIR || userCache('pip'),
    askFolder: (pip) => ask(pip, 'cache', 'dir'),
    cleanWords: (folder) => ['cache', 'purge', '--cache-dir', folder],
  },
  {
    name: 'cargo',
    programs: ['cargo'],
    usualFolder: () => join(inHome('CARGO_HOME', '.cargo'), 'registry'),
    objection: async (cargo) =>
      /-(nightly|dev)\b/.test(await ask(cargo, '--version'))
        ? undefined
        : 'only a nightly cargo has a command that clears it; if you have one, set RUSTUP_TOOLCHAIN=nightly',
    cleanWords: () => ['clean', 'gc', '-Zgc', '--max-download-size=0'],
  },
];

/** Asks each package manager once, and only as far as is needed. */
export class CacheFinder {
  private readonly located = new Map<CacheOwner, Promise<CacheLocation>>();

  constructor(private readonly errors: Set<string>) {}

  async listFolders(): Promise<string[]> {
    const locations = await Promise.all(OWNERS.map((owner) => this.locate(owner)));
    return locations.flatMap(({ folder }) => realPathIfPresent(folder) ?? []);
  }

  async npmFolder(): Promise<string> {
    return (await this.locate(NPM)).folder;
  }

  async ownerOf(path: string): Promise<CacheLocation | undefined> {
    for (const owner of OWNERS) {
      const location = await this.locate(owner);
      if (realPathIfPresent(location.folder) === path) return location;
    }
    return undefined;
  }

  private locate(owner: CacheOwner): Promise<CacheLocation> {
    return remembered(this.located, owner, () => this.askOwner(owner));
  }

  private async askOwner(owner: CacheOwner): Promise<CacheLocation> {
    const folder = resolve(homedir(), owner.usualFolder());
    const program = owner.programs.find((name) => findProgram(name, env.PATH, homedir()));
    if (program === undefined)
      return { owner, folder, problem: `${owner.name} is not on PATH, and only it may clear its cache` };
    try {
      return { owner, program, folder: resolve(homedir(), (await owner.askFolder?.(program)) ?? folder) };
    } catch (error) {
      const problem = `${owner.name} does not say where its cache is: ${messageOf(error)}`;
      this.errors.add(problem);
      return { owner, folder, problem };
    }
  }
}
