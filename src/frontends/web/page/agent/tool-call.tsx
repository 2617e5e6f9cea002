import type { VNode } from 'preact';
import { escapeInText } from '../../../../base/invisible.js';

const LONGEST_LINE = 100;

/** Most programs record a call as its tool's name and its arguments in JSON. */
function argumentsIn(
  text: string,
): { tool: string; subject: string; values: [string, string][] } | undefined {
  const [, tool = '', json = ''] = /^(\S+) (\{.*\})$/s.exec(text) ?? [];
  try {
    const entries = Object.entries(JSON.parse(json) as Record<string, unknown>);
    return {
      tool,
      subject: entries.map(([, value]) => value).find((value) => typeof value === 'string') ?? '',
      values: entries.map(([name, value]) => [
        name,
        typeof value === 'string' ? value : JSON.stringify(value, null, 2),
      ]),
    };
  } catch {
    return undefined;
  }
}

/** One line, which opens to all of it. */
export function ToolCall({ text }: { text: string }): VNode {
  const call = argumentsIn(text);
  const line = call ? `${call.tool} ${call.subject}` : text;
  const whole = call?.values.map(([name, value]) => `${name}: ${value}`).join('\n') ?? text;
  return (
    <details>
      <summary>{escapeInText(line.slice(0, LONGEST_LINE)) + (line.length > LONGEST_LINE ? '…' : '')}</summary>
      <pre>{escapeInText(whole)}</pre>
    </details>
  );
}
