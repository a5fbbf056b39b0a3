/** Changes with each edit of a policy's spec, and when the policy is made anew. */
export function versionOf({
  name,
  uid = '',
  generation = 0,
}: {
  name: string;
  uid?: string;
  generation?: number;
}): string {
  return `${name}/${uid}/${generation}`;
}
