import { expect } from 'vitest';
import { ADAPTER_NAMES } from '../../src/adapters/names.js';
import { parseSpec } from '../../src/spec/parse.js';
import { resolveSpec } from '../../src/spec/resolve.js';

export const SEAT = 'agents/dev3/pine/agent.kdl';

/** Goes through JSON, as a cached parse does. */
export function load(source, relativePath = SEAT) {
  const parsed = JSON.parse(JSON.stringify(parseSpec(Buffer.from(source))));
  return resolveSpec(parsed, { relativePath, askingHost: 'asker' }, ADAPTER_NAMES);
}

export function issuesOf(source, relativePath) {
  const { nodes, issues } = load(source, relativePath);
  return [...issues, ...nodes.flatMap((node) => node.issues)];
}

/** The first agent of a file that must have no issues. */
export function agentOf(source, relativePath) {
  expect(issuesOf(source, relativePath)).toEqual([]);
  return load(source, relativePath).nodes[0].agent;
}

/** A runnable agent with `body` on its second line. */
export function withBody(body) {
  return `agent {\n${body}\nexec "filler" { command "true" }\n}\n`;
}

export function withoutPositions(value) {
  return JSON.parse(JSON.stringify(value, (key, member) => (key === 'at' ? undefined : member)));
}

/** Uses every kind of node. */
export const FULL_SPEC = `agent "pine" {
  host "dev3"
  name "Pine"
  description "Reviews café code"
  role "reviewer"
  supervisor "oak"
  type "service"
  workspace "~/code/pine"
  env { MODEL "large"; PORT 8080 }
  restart { attempts 5; interval "2m"; delay 1.5; mode "fail"; on "failure"; backoff 3; max-delay "1m"; jitter 0.5 }
  limits { memory "4GiB"; cpu 1.5 }
  env-file "~/shared.env"
  require-env "KEY" "TOKEN"
  stop-grace "3s"
  log-limit "1MiB"
  desired-state "suspended" reason="on leave"
  resource "issue" _tag="github" uri="HTTPS://example.com/a%2fb" relation="works-on"
  plugin "guards"
  plugin "mine" path="./mine"
  ding
  meta { managed-by "nix"; anything 1 a=2 { goes } }

  argv "codex" "--full-auto" // the compact form
  exec "indexer" {
    id "index"
    command "exec ./index --watch"
    cwd "index"
    env { PORT 9090; DEBUG #true }
    env-file "one.env"
    env-file "two.env"
    require-env "INDEX_KEY"
    tags team="search"
    keep #true
    lifecycle "adopt-only"
    stop-grace 0
    log-limit 4096
  }
  render {
    copy "persona.md" "PERSONA.md"
    file "NOTES.md" {
      content """
        one
          two
        """
    }
    json-upsert "settings.json" #"{"a": 1}"#
    ensure-line "rules.md" "@PERSONA.md"
    git-exclude "PERSONA.md" "NOTES.md"
  }
}
`;
