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

export function unitText(settings: UnitSettings): string {
  const { node, script, searchPath, notify } = settings;
  const flags = notify === undefined ? '' : `${argument(`--notify=${notify}`)} `;
  // systemd refuses quotes, backslashes and more in the program's own path, but not in an argument.
  const program = /^[\w/.+-]+$/.test(node)
    ? node
    : `/bin/sh -c ${argument('exec "$0" "$@"')} ${argument(node)}`;
  return `${UNIT_MARK}
[Unit]
Description=tenure agent supervisor
StartLimitIntervalSec=0

[Service]
ExecStart=${program} ${argument(script)} up ${flags}${servesLine(settings)}Environment=${quote(`PATH=${searchPath}`)}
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
