export { decodeX509, X509Error } from './decode.ts';
