import path from 'node:path';
import { LOOPBACK, type PortPool } from '../ports.ts';
import { writePrivateJson } from '../private-file.ts';
import { randomToken, type Secrets } from '../secrets.ts';
import { checkName } from '../state-dir.ts';

/** Allow lists of subjects. An absent list allows everything, and an empty one nothing. */
export interface NatsPermissions {
  publish?: string[];
  subscribe?: string[];
}

export interface NatsOptions {
  dataDir: string;
  /** More than one form a cluster. */
  nodes: number;
  ports: PortPool;
  users: Record<string, NatsPermissions>;
  secrets: Secrets;
}

export interface NatsNode {
  /** Of its process: `nats-server`, then `nats-server-1` and so on. */
  name: string;
  port: number;
  storeDir: string;
  args: string[];
}

export interface Nats {
  nodes: NatsNode[];
  /** Of the first node. */
  urlFor: (user: string) => string;
}

/** Writes each nats-server's configuration, and gives its flags. */
export async function configureNats(options: NatsOptions): Promise<Nats> {
  const { dataDir, ports, secrets } = options;
  const users = secrets.natsUsers
    .filter(({ user }) => Object.hasOwn(options.users, user))
    .map(({ user, password }) => {
      const { publish, subscribe } = options.users[user] ?? {};
      return { user, password, permissions: { publish: restriction(publish), subscribe: restriction(subscribe) } };
    });
  const places: { port: number; routePort?: number }[] = [];
  while (places.length < options.nodes) {
    places.push({ port: await ports.take(), routePort: options.nodes > 1 ? await ports.take() : undefined });
  }
  const peer = { user: 'peer', password: randomToken() };
  const routes = places.map(({ routePort }) => `nats://${peer.user}:${peer.password}@${LOOPBACK}:${routePort}`);

  const nodes = places.map(({ port, routePort }, index) => {
    const suffix = index === 0 ? '' : `-${index}`;
    const name = `nats-server${suffix}`;
    const membership = routePort && {
      server_name: name,
      cluster: { name: 'local', listen: `${LOOPBACK}:${routePort}`, no_advertise: true, authorization: peer, routes },
    };
    const config = {
      listen: `${LOOPBACK}:${port}`,
      max_payload: 8 * 1024 * 1024,
      authorization: { users },
      ...membership,
    };
    const configFile = writePrivateJson(path.join(dataDir, `nats${suffix}.conf`), config);
    const storeDir = path.join(dataDir, `nats${suffix}`);
    return { name, port, storeDir, args: ['--config', configFile, '--jetstream', '--store_dir', storeDir] };
  });
  return {
    nodes,
    urlFor(name) {
      const found = users.find(({ user }) => user === name);
      if (!found) throw new Error(`The stack has no NATS user named ${name}`);
      return `nats://${found.user}:${found.password}@${LOOPBACK}:${nodes[0]?.port}`;
    },
  };
}

export function checkNatsUsers(users: Record<string, NatsPermissions>): string[] {
  const names = Object.keys(users);
  if (names.length === 0) throw new Error('A stack needs a NATS user: with none, the server would let anyone in');
  return names.map((name) => checkName('NATS user', name));
}

/** nats-server reads an empty allow list as no restriction. */
function restriction(allow: string[] = ['>']): object {
  return allow.length > 0 ? { allow } : { deny: ['>'] };
}
