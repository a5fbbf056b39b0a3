export { compileWildcard, hasWildcard } from './wildcard.ts';
