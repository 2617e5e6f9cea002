import crypto = require('node:crypto');
import fs = require('node:fs');
import path = require('node:path');
import type vm = require('node:vm');

// Long enough for a keeper or supervisor to have done its usual work once.
const SAVE_AFTER_MS = 5000;
const MOST_FILES = 64;
const DIGEST_LENGTH = 64;

const sha256 = (data: string | Uint8Array): string => crypto.hash('sha256', data);

/** The cache only saves time, so a system call that fails here costs nothing else. */
function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (error instanceof Error && 'code' in error) return false;
    throw error;
  }
}

/**
 * The code that V8 compiled for a bundle in earlier runs. V8 checks little of what it is given, and
 * crashes on a cache that is damaged or that another Node release wrote. So the name says which Node
 * wrote the file, and the file starts with a digest of the rest: a line of job names, then the code.
 */
class CodeCache {
  private readonly name: string;
  private jobs: string[] = [];

  constructor(
    private readonly packageFolder: string,
    bundle: string,
    command: string,
  ) {
    // Two builds of one version can differ too, and V8's flags change what it compiles.
    const program = fs.statSync(process.execPath, { throwIfNoEntry: false });
    const flags = [process.execArgv, process.env.NODE_OPTIONS];
    const build = sha256(JSON.stringify([program?.size, program?.mtimeMs, flags])).slice(0, 12);
    this.name = [bundle, process.version, process.versions.v8, process.arch, build, command].join('_');
  }

  read(): Buffer | undefined {
    let code: Buffer | undefined;
    // The user's own comes first: one who cannot write to the package adds to a copy of its cache.
    for (const folder of this.folders().reverse())
      succeeds(() => {
        if (code !== undefined) return;
        const file = path.join(folder, this.name);
        // Under sudo, the home folder may still be another user's.
        if (folder !== this.packageCache && fs.statSync(file).uid !== process.geteuid?.()) return;
        const bytes = fs.readFileSync(file);
        const body = bytes.subarray(DIGEST_LENGTH);
        if (bytes.toString('latin1', 0, DIGEST_LENGTH) !== sha256(body)) return;
        const lineEnd = body.indexOf('\n');
        this.jobs = body.toString('utf8', 0, lineEnd).split(',');
        code = body.subarray(lineEnd + 1);
      });
    return code;
  }

  /** Adds the code of this run to the cache, unless it holds that of an earlier run of the same job. */
  learn(job: string, script: vm.Script): void {
    if (this.jobs.includes(job)) return;
    this.jobs.push(job);
    const save = (): void => {
      clearTimeout(timer);
      process.off('exit', save);
      this.folders().some((folder) => succeeds(() => this.write(folder, script)));
    };
    const timer = setTimeout(save, SAVE_AFTER_MS).unref();
    process.on('exit', save);
  }

  private get packageCache(): string {
    return path.join(this.packageFolder, 'cache');
  }

  /** The user's own folder serves where the package is read-only. */
  private folders(): string[] {
    const { XDG_CACHE_HOME = '', HOME = '', NODE_V8_COVERAGE } = process.env;
    // Cached code has no counters.
    if (NODE_V8_COVERAGE) return [];
    const home = [XDG_CACHE_HOME, path.join(HOME, '.cache')].find((folder) => path.isAbsolute(folder));
    return home === undefined ? [this.packageCache] : [this.packageCache, path.join(home, 'tenure')];
  }

  private write(folder: string, script: vm.Script): void {
    // A package that has been uninstalled must stay so.
    if (folder === this.packageCache) fs.accessSync(this.packageFolder, fs.constants.W_OK);
    // The package's serves every user who can run it, and holds nothing but its code.
    const mode = folder === this.packageCache ? 0o755 : 0o700;
    fs.mkdirSync(folder, { recursive: true, mode });
    const file = path.join(folder, this.name);
    const staged = `${file}.${process.pid}`;
    const body = Buffer.concat([Buffer.from(`${this.jobs.join()}\n`), script.createCachedData()]);
    try {
      fs.writeFileSync(staged, Buffer.concat([Buffer.from(sha256(body)), body]), { mode: mode & 0o666 });
      fs.renameSync(staged, file);
    } finally {
      fs.rmSync(staged, { force: true });
    }
    succeeds(() => removeOldest(folder));
  }
}

/** Every upgrade of tenure or Node leaves files that nothing will read again. */
function removeOldest(folder: string): void {
  fs.readdirSync(folder)
    .filter((name) => /^[a-z-]+\.[0-9a-f]{12}_v\d/.test(name))
    .map((name) => path.join(folder, name))
    .map((file) => ({ file, writtenMs: fs.statSync(file).mtimeMs }))
    .sort((a, b) => b.writtenMs - a.writtenMs)
    .slice(MOST_FILES)
    .forEach(({ file }) => fs.unlinkSync(file));
}

export = CodeCache;
