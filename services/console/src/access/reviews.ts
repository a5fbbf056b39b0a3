import { REPORT_GROUP } from '@reeve/api';
import { callerReviews, type CallerReviews, type User } from '@reeve/callers';
import { CONSOLE_RESOURCE } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';

export type { User };

/** What a user may be asked to be able to do. */
const ACCESSES = {
  list: { ...CONSOLE_RESOURCE, verb: 'list' },
  update: { ...CONSOLE_RESOURCE, verb: 'update' },
  listReports: { group: REPORT_GROUP, resource: 'policyreports', verb: 'list' },
  listClusterReports: { group: REPORT_GROUP, resource: 'clusterpolicyreports', verb: 'list' },
};

export type Verb = keyof typeof ACCESSES;

/** The questions that the console leaves to the API server. */
export interface Reviews extends Omit<CallerReviews, 'may'> {
  /** An empty namespace asks for all of them. */
  allows(user: User, verb: Verb, namespace: string): Promise<boolean>;
}

export function clusterReviews(kube: KubeClient): Reviews {
  const reviews = callerReviews(kube);
  return { ...reviews, allows: (user, verb, namespace) => reviews.may(user, { ...ACCESSES[verb], namespace }) };
}
