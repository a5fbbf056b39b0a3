export { SERVICES } from './run-command.ts';
