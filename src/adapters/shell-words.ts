/* Only enough of the shell's grammar to find a program's name and the place after it. Nothing is evaluated. */

const TOKEN =
  /#.*|(?<redirection>\d*[<>]+[&|]?[ \t]*)?(?<word>(?:\$\([^()]*\)|[^\s'"\\|&;<>()]|\\[^\n]|'[^']*'|"(?:[^"\\]|\\[^])*")+)|\\\n|(?<operator>[^ \t])/g;

export interface Word {
  /** Without its quotes. */
  text: string;
  /** Offsets in the command. */
  start: number;
  end: number;
}

/** The words of each simple command in a script. */
export function simpleCommands(script: string): Word[][] {
  const commands: Word[][] = [[]];
  for (const { groups, index } of script.matchAll(TOKEN)) {
    const { word, redirection, operator } = groups ?? {};
    if (operator !== undefined) commands.push([]);
    else if (word !== undefined && redirection === undefined) {
      const text = word.replace(/\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, '$1$2$3');
      commands.at(-1)?.push({ text, start: index, end: index + word.length });
    }
  }
  return commands.filter((words) => words.length > 0);
}
