import type { McpServer } from '@modelcontextprotocol/server';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { toPrintableJson } from '../../base/text.js';
import type { Named } from '../../operations/table/entry.js';
import type { Fields, NoFields, Values } from '../../operations/table/fields.js';
import type { Context, Operation } from '../../operations/table/operation.js';
import { perform } from '../../operations/table/perform.js';

type Answer = { status: string } & Record<string, unknown>;

/** An operation of the table, as a model sees it. */
export interface Tool<
  Given = Values<Fields>,
  Outcome = Answer,
  Key extends keyof Given = keyof Given,
  Added = Fields,
> {
  command: string;
  description: string;
  /** The operation's fields that the model may give. It can reach no other. */
  takes?: Key[];
  /** Fields of the tool alone, for `answer`. */
  adds?: Added;
  /** By default the operation gets the input, and its result is the answer. */
  answer?(
    run: (input: Given) => Promise<Outcome>,
    input: Pick<Given, Key> & Values<Added>,
    actor: string,
  ): Promise<Answer | Outcome>;
}

export function defineTool<Given, Outcome, Key extends keyof NonNullable<Given> = never, Added = NoFields>(
  { command }: ((options: Given) => Promise<Outcome>) & Named,
  tool: Omit<Tool<NonNullable<Given>, Outcome, Key, Added>, 'command'>,
): Tool {
  return { command, ...tool } as unknown as Tool;
}

export interface LoadedTool extends Tool {
  name: string;
  operation: Operation;
}

/** Whatever the model asks, the operation acts as `actor`, on the caller's catalog. */
export function addTool(
  server: McpServer,
  tool: LoadedTool,
  { site, environment, actor }: Context & { actor: string },
): void {
  const { name, command, operation, description, takes = [] } = tool;
  const taken = Object.entries(operation.input).filter(([key]) => takes.includes(key));
  const inputSchema = toStandardJsonSchema(toSchema({ ...Object.fromEntries(taken), ...tool.adds }));
  const annotations = {
    readOnlyHint: operation.effect === 'reads',
    destructiveHint: false,
    openWorldHint: false,
  };
  const caller = { ...site, ...(operation.input.as && { as: actor }) };
  server.registerTool(
    name,
    { description, inputSchema, annotations },
    async (input, { mcpReq: { signal } }) => {
      const run = async (given: object): Promise<Answer> => ({
        ...(await perform(command, operation, { ...given, ...caller, signal }, { environment })),
      });
      const answer = await (tool.answer ? tool.answer(run, input, actor) : run(input));
      return {
        content: [{ type: 'text', text: toPrintableJson(answer) }],
        isError: answer.status === 'error',
      };
    },
  );
}

function toSchema(fields: Fields): v.GenericSchema<Record<string, unknown>> {
  const entries = Object.entries(fields).map(([key, { schema, describe, isRequired }]) => {
    const described = v.pipe(schema, v.description(describe));
    return [key, isRequired ? described : v.optional(described)] as const;
  });
  return v.strictObject(Object.fromEntries(entries), ({ expected, received }) =>
    expected === 'never' ? `There is no argument ${received}` : `${expected} is required`,
  );
}
