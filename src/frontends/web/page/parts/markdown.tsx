import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChild, Fragment, h, type VNode } from 'preact';
import { escapeInText } from '../../../../base/invisible.js';

/* Only the parser is used. Its tokens become elements of a known few kinds, so nothing that an agent wrote is ever HTML. */

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// Else a file such as setup.py would pass for a site.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const CONTAINERS = new Set('p ul ol li blockquote em strong s table thead tbody tr th td'.split(' '));

export function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown">{toElements(parser.parse(escapeInText(text), {}))}</div>;
}

function toElements(tokens: Token[]): ComponentChild[] {
  const top: ComponentChild[] = [];
  const open: { token: Token; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) open.push({ token, children: [] });
    else {
      const closed = token.nesting === -1 ? open.pop() : undefined;
      (open.at(-1)?.children ?? top).push(closed ? container(closed.token, closed.children) : leaf(token));
    }
  }
  return top;
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  const { type, tag, hidden, info } = token;
  if (type === 'link_open')
    return link(String(token.attrGet('href')), info === 'auto' ? undefined : children);
  // An agent's headings must not pass for those of the page.
  if (type === 'heading_open') return <p class="heading">{children}</p>;
  if (hidden || !CONTAINERS.has(tag)) return h(Fragment, null, children);
  if (tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  return h(tag, tag === 'table' ? { tabIndex: 0 } : null, children);
}

function leaf(token: Token): ComponentChild {
  const { type, content, children } = token;
  if (type === 'inline') return toElements(children ?? []);
  if (type === 'code_inline') return <code>{content}</code>;
  if (type === 'fence' || type === 'code_block') return <pre tabIndex={0}>{content}</pre>;
  if (type === 'softbreak' || type === 'hardbreak') return <br />;
  if (type === 'hr') return <hr />;
  if (type === 'image') return `[picture: ${content}] (${token.attrGet('src')})`;
  return escapeInText(content);
}

/** Only an address that can be read in full can be followed, never the words that stand for it. */
function link(address: string, label: ComponentChild[] | undefined): ComponentChild {
  const url = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  const shown =
    url && !url.username && !url.password && url.origin !== location.origin ? (
      <a href={url.href} target="_blank" rel="noreferrer noopener">
        {url.href}
      </a>
    ) : (
      address
    );
  return label ? [label, ' (', shown, ')'] : shown;
}
