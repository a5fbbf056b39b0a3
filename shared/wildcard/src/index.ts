export { compileWildcard, compileWildcards, hasWildcard } from './wildcard.ts';
