export { filesNamed } from './files/find.ts';
export { readDocument, readText } from './files/read.ts';
export { readTests, type Expectation, type Test } from './formats/test-file.ts';
export { InputError } from './input-error.ts';
export type { Row } from './testing/row.ts';
export { runTest } from './testing/run-test.ts';
export { parseSelector } from './testing/selector.ts';
