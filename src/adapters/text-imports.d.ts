/** The text of a file, such as an extension that a program is to load. The build puts it into the bundle. */
declare module '*?raw' {
  const text: string;
  export default text;
}

/** The same for a plugin in TypeScript, as one module with all that it imports. */
declare module '*?bundle' {
  const text: string;
  export default text;
}
