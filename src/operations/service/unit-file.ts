export const UNIT_MARK = '# Written by tenure service install.';

export interface UnitSettings {
  node: string;
  script: string;
  catalog: string;
  host: string;
  /** Tasks inherit it, and systemd's own would lack most of the user's tools. */
  searchPath: string;
  notify?: string | undefined;
}

/** One word of a unit file. `%` starts a specifier everywhere. */
function quote(text: string): string {
  const escaped = text
    .replace(/["\\]/g, '\\$&')
    .replace(
      /[\x00-\x1f\x7f]/g,
      (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
  return `"${escaped.replaceAll('%', '%%')}"`;
}

/** `$` starts a variable only in a command's arguments. */
function argument(text: string): string {
  return quote(text).replaceAll('$', () => '$$');
}

/** The line that says which catalog and host a unit serves. */
export function servesLine({ catalog, host }: Pick<UnitSettings, 'catalog' | 'host'>): string {
  return `--catalog ${argument(catalog)} --host ${argument(host)}\n`;
}

/** The lines that start tenure with these words, for this catalog and host. */
function startLines(settings: UnitSettings, command: string, flags: string[]): string {
  const { node, script, searchPath } = settings;
  // systemd refuses quotes, backslashes and more in the program's own path, but not in an argument.
  const program = /^[\w/.+-]+$/.test(node)
    ? node
    : `/bin/sh -c ${argument('exec "$0" "$@"')} ${argument(node)}`;
  const words = [program, argument(script), command, ...flags.map(argument), servesLine(settings)];
  return `ExecStart=${words.join(' ')}Environment=${quote(`PATH=${searchPath}`)}`;
}

export function unitText(settings: UnitSettings): string {
  const { notify } = settings;
  return `${UNIT_MARK}
[Unit]
Description=tenure agent supervisor
StartLimitIntervalSec=0

[Service]
${startLines(settings, 'up', notify === undefined ? [] : [`--notify=${notify}`])}
Restart=always
RestartSec=2
# Tasks share this unit's control group. They must outlive a restart of the unit, and each other.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`;
}

export interface ServeUnitSettings {
  flags: string[];
  /** Where the tokens are, which a unit would otherwise look for by systemd's variables. */
  stateHome: string;
  /** Where the page starts new agents. */
  checkout: string | undefined;
}

export function serveUnitText(
  settings: UnitSettings,
  { flags, stateHome, checkout }: ServeUnitSettings,
): string {
  // This setting takes no quotes, and so not every path. The dash lets the unit start when the folder has gone.
  const isWritable = checkout !== undefined && !/[\x00-\x1f\x7f]|[\s\\]$/.test(checkout);
  return `${UNIT_MARK}
[Unit]
Description=tenure page and HTTP API
StartLimitIntervalSec=0

[Service]
${startLines(settings, 'serve --no-link', flags)}
Environment=${quote(`XDG_STATE_HOME=${stateHome}`)}
WorkingDirectory=${isWritable ? `-${checkout.replaceAll('%', '%%')}` : '~'}
Restart=always
RestartSec=2
# A merge that is under way must outlive a restart of the unit.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}
