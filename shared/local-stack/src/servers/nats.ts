import path from 'node:path';
import { LOOPBACK } from '../ports.ts';
import { writePrivateJson } from '../private-file.ts';
import type { Secrets } from '../secrets.ts';
import { checkName } from '../state-dir.ts';

/** Allow lists of subjects. An absent list allows everything, and an empty one nothing. */
export interface NatsPermissions {
  publish?: string[];
  subscribe?: string[];
}

export interface NatsOptions {
  dataDir: string;
  port: number;
  users: Record<string, NatsPermissions>;
  secrets: Secrets;
}

/** Writes nats-server's configuration, and gives its flags. */
export function configureNats(options: NatsOptions): { args: string[]; urlFor: (user: string) => string } {
  const { dataDir, port, secrets } = options;
  const users = secrets.natsUsers
    .filter(({ user }) => Object.hasOwn(options.users, user))
    .map(({ user, password }) => {
      const { publish, subscribe } = options.users[user] ?? {};
      return { user, password, permissions: { publish: restriction(publish), subscribe: restriction(subscribe) } };
    });
  const config = { listen: `${LOOPBACK}:${port}`, max_payload: 8 * 1024 * 1024, authorization: { users } };
  const configFile = writePrivateJson(path.join(dataDir, 'nats.conf'), config);
  return {
    args: ['--config', configFile, '--jetstream', '--store_dir', path.join(dataDir, 'nats')],
    urlFor(name) {
      const found = users.find(({ user }) => user === name);
      if (!found) throw new Error(`The stack has no NATS user named ${name}`);
      return `nats://${found.user}:${found.password}@${LOOPBACK}:${port}`;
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
