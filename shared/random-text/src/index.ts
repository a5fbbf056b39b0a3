export { randomText, type Chance } from './random-text.ts';
