export { HttpEndpoint } from './http.ts';
export { serveStdio } from './stdio.ts';
