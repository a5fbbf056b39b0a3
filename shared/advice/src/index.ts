export { askAdvice, serveAdvice } from './advice.ts';
