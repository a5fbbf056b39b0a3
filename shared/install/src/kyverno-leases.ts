/** The Leases of Kyverno's controllers that write. Their names do not follow its release's, and none is a name of Reeve's. */
export const KYVERNO_LEASES = {
  background: 'kyverno-background-controller',
  cleanup: 'kyverno-cleanup-controller',
} as const;

export type KyvernoController = keyof typeof KYVERNO_LEASES;
