import path from 'node:path';
import { LOOPBACK } from '../ports.ts';
import type { ProcessSpec } from '../processes/supervised-process.ts';
import { checkProgram, isAtLeast } from '../programs/version.ts';

export interface EtcdOptions {
  command: string;
  dataDir: string;
  env: NodeJS.ProcessEnv;
  clientPort: number;
  peerPort: number;
  signal: AbortSignal;
}

/** A single member that syncs to disk as in production, so that timings carry over. */
export async function configureEtcd(options: EtcdOptions): Promise<ProcessSpec & { url: string }> {
  const { command, dataDir, signal } = options;
  // etcd refuses to start when one of its variables names a setting that a flag also gives.
  const env = Object.fromEntries(Object.entries(options.env).filter(([name]) => !name.startsWith('ETCD_')));
  const version = await checkProgram('etcd', command, { env, signal });
  if (process.arch === 'arm64' && !isAtLeast(version, '3.5.0')) env.ETCD_UNSUPPORTED_ARCH = 'arm64';

  const url = `http://${LOOPBACK}:${options.clientPort}`;
  const peerUrl = `http://${LOOPBACK}:${options.peerPort}`;
  const args = [
    `--data-dir=${path.join(dataDir, 'etcd')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    // Otherwise any web page could write to it with a plain POST.
    '--enable-grpc-gateway=false',
    // A lone member still waits for an election timeout before it leads.
    '--heartbeat-interval=50',
    '--election-timeout=250',
    // Entries stay in memory until a snapshot.
    '--snapshot-count=10000',
  ];
  return { name: 'etcd', command, args, env, url };
}
