import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import net from 'node:net';

export const LOOPBACK = '127.0.0.1';

const FIRST_PORT = 11_000;
const BLOCK_SIZE = 20;
/** Ends below 30000, where NodePorts begin, and so below the default ephemeral range of Linux and macOS. */
const BLOCKS = 950;

/**
 * Hands out loopback ports that stay free while their process starts or restarts. They lie outside the ephemeral
 * range, so no outgoing connection takes one. Stacks keep out of each other's way by owning whole blocks: a block
 * belongs to whoever listens on its first port, a claim that the kernel drops when its holder dies.
 */
export class PortPool {
  readonly #claims: net.Server[] = [];
  readonly #unused: number[] = [];

  async take(): Promise<number> {
    for (;;) {
      const port = this.#unused.shift();
      if (port === undefined) await this.#claimBlock();
      else if (await isPortFree(port)) return port;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#claims.splice(0).map(releasePort));
  }

  async #claimBlock(): Promise<void> {
    const candidates = await candidateBlocks();
    while (candidates.length > 0) {
      const [first] = candidates.splice(randomInt(candidates.length), 1) as [number];
      const claim = await holdPort(first);
      if (!claim) continue;
      this.#claims.push(claim);
      for (let port = first + 1; port < first + BLOCK_SIZE; port++) this.#unused.push(port);
      return;
    }
    throw new Error(`No loopback port is free from ${FIRST_PORT} to ${FIRST_PORT + BLOCKS * BLOCK_SIZE - 1}`);
  }
}

/** The first port of each block. Linux's ephemeral range can be widened; if it covers every block, all will do. */
async function candidateBlocks(): Promise<number[]> {
  const all = Array.from({ length: BLOCKS }, (_, index) => FIRST_PORT + index * BLOCK_SIZE);
  const range = await readFile('/proc/sys/net/ipv4/ip_local_port_range', 'utf8').catch(() => '49152 65535');
  const [low = 0, high = 0] = range.split(/\s+/).map(Number);
  const outside = all.filter((first) => first + BLOCK_SIZE <= low || first > high);
  return outside.length > 0 ? outside : all;
}

/** Occupies a port without keeping the process alive. Gives nothing if the port is in use. */
export async function holdPort(port: number): Promise<net.Server | undefined> {
  const server = net.createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

export async function releasePort(server: net.Server): Promise<void> {
  await once(server.close(), 'close');
}

export async function isPortFree(port: number): Promise<boolean> {
  const server = await holdPort(port);
  if (server) await releasePort(server);
  return server !== undefined;
}
