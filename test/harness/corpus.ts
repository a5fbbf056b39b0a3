import path from 'node:path';

/** Kyverno's test cases, which are kept outside the project. */
export const CORPUS = process.env.REEVE_CORPUS ?? path.join(import.meta.dirname, '../../../shared/corpus');
