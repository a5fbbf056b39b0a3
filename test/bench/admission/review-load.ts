import https from 'node:https';
import { usageOf } from '../usage.ts';

const CLIENTS = 50;
const WARM_UP_SECONDS = 3;

export interface Webhook {
  url: string;
  ca: string;
  servername: string;
  /** The process whose CPU time counts. */
  pid: number;
}

export interface Review {
  body: Buffer;
  allowed: boolean;
}

export interface LoadFigures {
  perCpuSecond: number;
  p99Ms: number;
  peakMib: number;
}

function post(url: string, agent: https.Agent, body: Buffer): Promise<string> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json', 'content-length': body.length };
    const request = https.request(url, { method: 'POST', agent, headers }, (response) => {
      let text = '';
      response
        .setEncoding('utf8')
        .on('data', (chunk) => (text += chunk))
        .on('end', () => (response.statusCode === 200 ? resolve(text) : reject(new Error(`${url}: ${text}`))));
    });
    request.on('error', reject).end(body);
  });
}

/** Sends the reviews round and round from 50 keep-alive clients, and checks every answer. */
export async function sendReviews(webhook: Webhook, reviews: Review[], seconds: number): Promise<LoadFigures> {
  const { url, ca, servername, pid } = webhook;
  const agent = new https.Agent({ keepAlive: true, ca, servername });

  async function sendFor(duration: number): Promise<number[]> {
    const latencies: number[] = [];
    const end = performance.now() + duration * 1000;
    let next = 0;
    const client = async () => {
      for (let sentAt = performance.now(); sentAt < end; sentAt = performance.now()) {
        const { body, allowed } = reviews[next++ % reviews.length]!;
        const answer = await post(url, agent, body);
        latencies.push(performance.now() - sentAt);
        if (JSON.parse(answer).response.allowed !== allowed) throw new Error(`a wrong answer: ${answer}`);
      }
    };
    await Promise.all(Array.from({ length: CLIENTS }, client));
    return latencies.sort((a, b) => a - b);
  }

  try {
    await sendFor(WARM_UP_SECONDS);
    const before = usageOf(pid);
    const latencies = await sendFor(seconds);
    const { cpuSeconds, peakMib } = usageOf(pid);
    const p99Ms = latencies[Math.floor(latencies.length * 0.99)]!;
    return { perCpuSecond: latencies.length / (cpuSeconds - before.cpuSeconds), p99Ms, peakMib };
  } finally {
    agent.destroy();
  }
}
