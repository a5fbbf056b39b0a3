import { imageValidatingPolicySchema, parseFields, type KubeObject, type RuleSpec } from '@reeve/api';
import { withKeysApart } from '../images/classic/attestors.ts';
import { attestorsOf, inCurrentForm } from '../images/classic/current-form.ts';
import { parsePublicKey, secretIn } from '../images/public-keys.ts';
import { hasVariables } from '../variables/marks.ts';

/** Kyverno accepts a policy with such a key, so it is no reason to refuse one. */
function* aboutKey(key: string | undefined, place: string): Generator<string> {
  if (!key || secretIn(key).length > 0) return;
  try {
    parsePublicKey(key);
  } catch {
    yield `${place} has a key that is not a public key in PEM, and no image will verify with it`;
  }
}

export function* aboutRuleKeys({ verifyImages = [] }: RuleSpec, path: string): Generator<string> {
  for (const [i, entry] of verifyImages.entries()) {
    const { entries = [] } = withKeysApart({ entries: attestorsOf(inCurrentForm(entry)) });
    for (const { keys } of entries)
      if (!hasVariables(keys?.publicKeys ?? '')) yield* aboutKey(keys?.publicKeys, `${path}.verifyImages[${i}]`);
  }
}

export function* aboutAttestorKeys(raw: KubeObject): Generator<string> {
  const read = parseFields(imageValidatingPolicySchema, raw);
  if (!read.ok) return;
  for (const [i, { cosign }] of (read.value.spec.attestors ?? []).entries())
    if (!cosign?.key?.expression) yield* aboutKey(cosign?.key?.data, `spec.attestors[${i}]`);
}
