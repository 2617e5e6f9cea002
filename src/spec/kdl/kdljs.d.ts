/** The package types only its main entry, which also loads the query engine. */
declare module 'kdljs/src/parser/kdl.js' {
  export interface TokenType {
    name: string;
    tokenTypeIdx: number;
  }

  export interface Token {
    image: string;
    /** NaN at the end of the input. */
    startOffset: number;
    tokenType: TokenType;
    tokenTypeIdx: number;
  }

  export type Value = string | number | boolean | null;

  export interface Node {
    name: string;
    values: Value[];
    children: Node[];
  }

  export const lexer: {
    config: { recoveryEnabled: boolean };
    tokenize(text: string): { tokens: Token[]; errors: { offset: number }[] };
  };

  export const parser: {
    input: Token[];
    tokensMap: Record<'WhiteSpace' | 'Unicode', TokenType>;
    document(): Node[];
    property: () => [name: string, value: Value];
    LA(distance: number): Token;
    BACKTRACK: (rule: unknown) => () => boolean;
    SAVE_ERROR: (error: { name: string; message: string; token?: Token }) => void;
  };
}
