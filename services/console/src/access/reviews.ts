import { REPORT_GROUP } from '@reeve/api';
import { CLIENT_AUTHORITY, CONSOLE_RESOURCE } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import * as z from 'zod';

const userSchema = z.object({
  username: z.string().min(1),
  uid: z.string().optional(),
  groups: z.array(z.string()).default([]),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});
export type User = z.infer<typeof userSchema>;

/** What a user may be asked to be able to do. */
const ACCESSES = {
  list: { ...CONSOLE_RESOURCE, verb: 'list' },
  update: { ...CONSOLE_RESOURCE, verb: 'update' },
  listReports: { group: REPORT_GROUP, resource: 'policyreports', verb: 'list' },
  listClusterReports: { group: REPORT_GROUP, resource: 'clusterpolicyreports', verb: 'list' },
};

export type Verb = keyof typeof ACCESSES;

/** The questions that the console leaves to the API server. */
export interface Reviews {
  userOf(token: string): Promise<User | undefined>;
  /** An empty namespace asks for all of them. */
  allows(user: User, verb: Verb, namespace: string): Promise<boolean>;
  /** In PEM. Empty when the cluster accepts no client certificates. */
  clientAuthorities(): Promise<string>;
}

export function clusterReviews(kube: KubeClient): Reviews {
  const review = async (group: string, kind: string, spec: JsonObject): Promise<unknown> =>
    (await kube.create({ apiVersion: `${group}.k8s.io/v1`, kind, metadata: {}, spec })).status;
  return {
    async userOf(token) {
      const status = await review('authentication', 'TokenReview', { token });
      return z.object({ authenticated: z.literal(true), user: userSchema }).safeParse(status).data?.user;
    },
    async allows({ username: user, ...attributes }, verb, namespace) {
      const spec = { user, ...attributes, resourceAttributes: { ...ACCESSES[verb], namespace } };
      return z.object({ allowed: z.boolean() }).parse(await review('authorization', 'SubjectAccessReview', spec))
        .allowed;
    },
    async clientAuthorities() {
      const data = (await kube.get(CLIENT_AUTHORITY))?.data;
      return z.object({ 'client-ca-file': z.string() }).safeParse(data).data?.['client-ca-file'] ?? '';
    },
  };
}
