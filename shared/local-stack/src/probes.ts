import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { addAbortSignal } from 'node:stream';
import { LOOPBACK } from './ports.ts';

export interface ProbeOptions {
  /** Silence for this long means "no", and so does an abort. */
  timeoutMs: number;
  signal: AbortSignal;
  ca?: string;
  token?: string;
}

/** Whether a GET is answered with 200. Leaves no connection open. */
export function answersOk(url: string, { timeoutMs, signal, ca, token }: ProbeOptions): Promise<boolean> {
  const { get } = url.startsWith('https:') ? https : http;
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return new Promise((resolve) => {
    const request = get(url, { agent: false, timeout: timeoutMs, signal, ca, headers }, (response) => {
      resolve(response.statusCode === 200);
      response.resume();
    });
    request.on('timeout', () => request.destroy()).on('error', () => resolve(false));
  });
}

/** Whether a loopback port opens a connection with the greeting of a NATS server. */
export function greetsAsNats(port: number, { timeoutMs, signal }: ProbeOptions): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = addAbortSignal(signal, net.connect({ host: LOOPBACK, port, timeout: timeoutMs }));
    socket.once('data', (greeting) => {
      resolve(greeting.toString().startsWith('INFO'));
      socket.destroy();
    });
    socket.on('timeout', () => socket.destroy());
    socket.on('error', () => resolve(false)).on('close', () => resolve(false));
  });
}
