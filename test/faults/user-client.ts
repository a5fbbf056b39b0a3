import { readFileSync } from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';

const PATIENCE_MS = 70_000;

export interface Answer {
  status: number;
  body: string;
  warned: boolean;
}

/** An admin's way to the API server. It never retries, so each answer tells what became of one request. */
export class UserClient {
  readonly #url: string;
  readonly #token: string;
  readonly #agent: https.Agent;

  constructor({ url, caFile, token }: { url: string; caFile: string; token: string }) {
    this.#url = url;
    this.#token = token;
    this.#agent = new https.Agent({ keepAlive: true, ca: readFileSync(caFile) });
  }

  send(method: string, path: string, body?: object): Promise<Answer> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': type };
    return new Promise((resolve, reject) => {
      const options = { method, headers, agent: this.#agent, timeout: PATIENCE_MS };
      const request = https.request(this.#url + path, options, (response) => {
        const about = { status: response.statusCode!, warned: 'warning' in response.headers };
        text(response).then((body) => resolve({ ...about, body }), reject);
      });
      request.on('timeout', () => request.destroy(new Error('no answer in time')));
      request.on('error', reject).end(body && JSON.stringify(body));
    });
  }

  async read(path: string): Promise<unknown> {
    const { status, body } = await this.send('GET', path);
    if (status !== 200) throw new Error(`${path} was answered with ${status}: ${body}`);
    return JSON.parse(body);
  }

  close(): void {
    this.#agent.destroy();
  }
}

export const configMapsIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/configmaps`;
