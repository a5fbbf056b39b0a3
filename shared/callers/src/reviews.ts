import { CLIENT_AUTHORITY } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import type { Access, KubeClient } from '@reeve/kube';
import * as z from 'zod';

export const userSchema = z.object({
  username: z.string().min(1),
  uid: z.string().optional(),
  groups: z.array(z.string()).default([]),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});
export type User = z.infer<typeof userSchema>;

/** How long an answer of the API server is believed. */
export const REVIEW_LIFE_MS = 10_000;

/** The questions about a caller that are left to the API server. */
export interface CallerReviews {
  userOf(token: string): Promise<User | undefined>;
  may(user: User, access: Access): Promise<boolean>;
  /** In PEM. Empty when the cluster accepts no client certificates. */
  clientAuthorities(): Promise<string>;
}

const authenticatedSchema = z.object({ authenticated: z.literal(true), user: userSchema });
const decisionSchema = z.object({ allowed: z.boolean() });
const authoritySchema = z.object({ 'client-ca-file': z.string() });

export function callerReviews(kube: KubeClient): CallerReviews {
  const review = async (group: string, kind: string, spec: JsonObject): Promise<unknown> =>
    (await kube.create({ apiVersion: `${group}.k8s.io/v1`, kind, metadata: {}, spec })).status;
  return {
    async userOf(token) {
      return authenticatedSchema.safeParse(await review('authentication', 'TokenReview', { token })).data?.user;
    },
    async may({ username: user, ...attributes }, resourceAttributes) {
      const spec = { user, ...attributes, resourceAttributes };
      return decisionSchema.parse(await review('authorization', 'SubjectAccessReview', spec)).allowed;
    },
    async clientAuthorities() {
      return authoritySchema.safeParse((await kube.get(CLIENT_AUTHORITY))?.data).data?.['client-ca-file'] ?? '';
    },
  };
}
