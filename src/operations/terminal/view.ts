import { atMost } from '../../base/time.js';
import type { Exit } from '../../runtime/exit.js';
import type { TerminalLink } from '../../runtime/link.js';
import type { ColourPairs } from '../../runtime/screen/colours.js';
import type { KeySender } from './key-sender.js';
import type { UserTerminal } from './user-terminal.js';

const ATTACH_PATIENCE_MS = 1000;

export interface Viewing {
  terminal: UserTerminal;
  output: NodeJS.WriteStream;
  keys: KeySender;
  readOnly: boolean;
  lendsSize: boolean | undefined;
  detached: Promise<'detached'>;
}

export type Ending = 'detached' | 'keeper-gone' | Omit<Exit, 'error'>;

/** Shows one launch, until the user detaches or it ends. */
export async function viewLaunch(link: TerminalLink, viewing: Viewing): Promise<Ending> {
  const { terminal, output, keys, readOnly, lendsSize, detached } = viewing;
  const { client } = link;
  const resume = (): void => void client.socket.resume();
  const ended = new Promise<Ending>((resolve) => {
    client.on('close', () => resolve('keeper-gone'));
    client.on('message', (message) => {
      if (message.type === 'ended') resolve({ exitCode: message.exitCode, signal: message.signal });
      if (message.type !== 'output') return;
      // The keeper then sees that this viewer is behind, and skips it.
      if (!terminal.show(Buffer.from(message.data, 'base64'), message.isRepaint ?? false))
        client.socket.pause();
    });
  });
  const resize = (): void => void (terminal.size && client.send({ type: 'resize', size: terminal.size }));
  const focus = (isFocused: boolean): void => client.send({ type: 'focus', isFocused });
  const sendColours = (colours: ColourPairs): void =>
    void (readOnly || client.send({ type: 'colours', colours }));

  const attach = async (): Promise<Ending> => {
    terminal.on('focus', focus).on('colours', sendColours);
    const { size, colours } = terminal;
    await link.ask('attach', { size, readOnly, lendsSize, colours });
    // Either may have changed while the keeper answered.
    terminal.emit('colours', terminal.colours);
    if (JSON.stringify(size) !== JSON.stringify(terminal.size)) resize();
    terminal.on('resize', resize);
    keys.connect(client);
    return Promise.race([ended, detached]);
  };

  output.on('drain', resume);
  let ending: Ending | undefined;
  try {
    // A detach waits a moment for the attach, so that keys typed before it arrive.
    const viewed = Promise.race([attach(), ended]);
    const impatient = detached.then(() => atMost(ATTACH_PATIENCE_MS, viewed)).then(() => detached);
    return (ending = await Promise.race([viewed, impatient]));
  } finally {
    await keys.settle(ending !== 'detached');
    client.removeAllListeners('message');
    output.off('drain', resume);
    terminal.off('resize', resize).off('focus', focus).off('colours', sendColours);
    terminal.stopShowing();
  }
}
