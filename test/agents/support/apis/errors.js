// How the mock model refuses a request. A usage limit has the fields and headers that each program reads.

/** Claude Code heeds these only when it is logged in to a subscription. */
function anthropicLimit(resetsAt) {
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    ...(resetsAt && { 'anthropic-ratelimit-unified-reset': resetsAt }),
  };
  return { headers, error: { type: 'rate_limit_error' } };
}

/** Codex shows the time in the body, and records the one in the headers. */
function openAiLimit(resetsAt) {
  const headers = resetsAt && {
    'x-codex-primary-used-percent': 100,
    'x-codex-primary-window-minutes': 300,
    'x-codex-primary-reset-at': resetsAt,
    'x-codex-secondary-used-percent': 40,
    'x-codex-secondary-window-minutes': 10_080,
    'x-codex-secondary-reset-at': resetsAt + 500_000,
  };
  return { headers, error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: resetsAt } };
}

const refusalWith =
  (limitOf) =>
  ({ message, limit }) => {
    const { headers, error } = limit ? limitOf(limit.resetsAt) : {};
    return { headers, body: { type: 'error', error: { type: 'invalid_request_error', message, ...error } } };
  };

export const anthropicRefusal = refusalWith(anthropicLimit);
export const openAiRefusal = refusalWith(openAiLimit);

export function googleRefusal({ message, status: code, limit }) {
  const status = code === 429 ? 'RESOURCE_EXHAUSTED' : code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL';
  const retryDelay = limit?.resetsAt && `${Math.ceil(limit.resetsAt - Date.now() / 1000)}s`;
  const details = retryDelay
    ? [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }]
    : [
        {
          '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
          violations: [{ quotaId: 'RequestsPerDay' }],
        },
      ];
  return { body: { error: { code, message, status, ...(limit && { details }) } } };
}

/** `limit` is `{ resetsAt }`, in seconds since 1970. */
export function refuse(response, refusal, { error: message, limit, status = limit ? 429 : 400, retryAfter }) {
  const { headers, body } = refusal({ message, status, limit });
  response
    .writeHead(status, {
      'content-type': 'application/json',
      ...(retryAfter && { 'retry-after': retryAfter }),
      ...headers,
    })
    .end(JSON.stringify(body));
}
