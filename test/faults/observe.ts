import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { connect, NatsError } from 'nats';
import * as z from 'zod';
import { NAMESPACE, SOURCES_NAMESPACE, type Present } from './evidence.ts';
import { configMapsIn, type UserClient } from './user-client.ts';

export const POLICY_PATHS = {
  sync: '/apis/kyverno.io/v1/clusterpolicies/sync',
  'sync-cel': '/apis/policies.kyverno.io/v1/generatingpolicies/sync-cel',
};

const texts = z.record(z.string(), z.string()).default({});
const configMapSchema = z.object({
  metadata: z.object({ name: z.string(), uid: z.string(), labels: texts }),
  data: texts,
});
const reportSchema = z.object({
  metadata: z.object({ name: z.string() }),
  results: z.array(z.object({ policy: z.string(), result: z.string() })).default([]),
});
const listOf = <T extends z.ZodType>(item: T) => z.object({ items: z.array(item) });

async function backlogAt(natsUrl: string): Promise<number | undefined> {
  const { host, username: user, password: pass } = new URL(natsUrl);
  const connection = await connect({ servers: host, user, pass, reconnect: false });
  try {
    return (await (await connection.jetstreamManager()).streams.info('REEVE_UR')).state.messages;
  } catch (error) {
    if (error instanceof NatsError && error.api_error?.code === 404) return undefined;
    throw error;
  } finally {
    await connection.close();
  }
}

async function unconfirmedIn(logsDir: string): Promise<string[]> {
  const files = (await readdir(logsDir)).filter((file) => file.startsWith('worker-'));
  const logs = await Promise.all(files.map((file) => readFile(path.join(logsDir, file), 'utf8')));
  return [...logs.join('').matchAll(/"triggerUid":"([^"]+)","outcome":"unconfirmed"/g)].map(([, uid]) => uid!);
}

/** Reads how things stand, from the API server, NATS and the workers' logs. */
export async function observe(user: UserClient, natsUrl: string, logsDir: string): Promise<Present> {
  const backlog = await backlogAt(natsUrl);
  const valueOf = async (name: string) =>
    configMapSchema.parse(await user.read(`${configMapsIn(SOURCES_NAMESPACE)}/${name}`)).data.value!;
  const editions: Record<string, string> = {};
  for (const [name, at] of Object.entries(POLICY_PATHS)) {
    editions[name] = /edition-\d+/.exec(JSON.stringify(z.object({ spec: z.unknown() }).parse(await user.read(at))))![0];
  }
  const configMaps = listOf(configMapSchema).parse(await user.read(configMapsIn(NAMESPACE))).items;
  const reports = await user.read(`/apis/wgpolicyk8s.io/v1alpha2/namespaces/${NAMESPACE}/policyreports`);
  return {
    backlog,
    inputs: { setting: await valueOf('settings'), source: await valueOf('source'), editions },
    configMaps: configMaps.map(({ metadata, data }) => ({ ...metadata, data })),
    reports: listOf(reportSchema)
      .parse(reports)
      .items.map(({ metadata, results }) => ({ uid: metadata.name, results })),
    unconfirmed: await unconfirmedIn(logsDir),
  };
}
