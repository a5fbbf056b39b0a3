import type { CelAttestor } from '@reeve/api';
import { CelError } from '@reeve/cel';
import type { Expression } from '../../cel/activation.ts';
import type { Scope } from '../../cel/scope.ts';
import { fixedSecrets, NO_KMS } from '../access.ts';
import { HASHES, isKmsKey, publicKeyOf, secretIn } from '../public-keys.ts';
import type { CosignSigner, SecretName, Signer } from '../registry.ts';

type Cosign = NonNullable<CelAttestor['cosign']>;

export interface Attestor {
  /** `undefined` when its key is in a Secret that is not there. */
  signer: Expression<Signer | undefined>;
  pullSecrets: SecretName[];
  keySecrets: SecretName[];
}

const NO_TUF = 'tuf is not supported by Reeve: give the trusted_root.json of that repository as trustedRoot';

/** An expression wins over a value. With neither, the text is empty. */
function compileText(
  { value = '', expression }: { value?: string; expression?: string } = {},
  scope: Scope,
): Expression<string> {
  if (!expression) return () => value;
  const evaluate = scope.expression(expression, 'string');
  return (activation) => {
    const text = evaluate(activation);
    if (typeof text === 'string') return text;
    throw new CelError(`failed to convert expression in compiled attestor: ${expression} did not give a string`);
  };
}

function compileCredential(
  { key, certificate, keyless }: Cosign,
  scope: Scope,
): Expression<Partial<CosignSigner> | undefined> {
  if (keyless) {
    const identities = keyless.identities.map(
      ({ subjectExpression: expression, subjectRegExp: value, ...fixed }, i) => ({
        fixed,
        pattern: compileText({ value, expression }, scope.at('keyless', 'identities', i, 'subjectExpression')),
        isComputed: Boolean(expression),
      }),
    );
    return (activation) => ({
      roots: keyless.roots,
      extensions: keyless.additionalExtensions,
      identities: identities.map(({ fixed, pattern, isComputed }) => {
        const subjectRegExp = pattern(activation);
        if (isComputed && subjectRegExp === '') throw new CelError('an empty subjectExpression would match anyone');
        return { ...fixed, subjectRegExp };
      }),
    });
  }
  if (key) {
    const reference = compileText(
      { value: key.data || key.kms, expression: key.expression },
      scope.at('key', 'expression'),
    );
    return (activation) => {
      const pem = publicKeyOf(reference(activation), activation.cluster);
      return typeof pem === 'string' ? { key: pem, hash: key.hashAlgorithm || undefined } : undefined;
    };
  }
  const leaf = compileText(certificate?.cert, scope.at('certificate', 'cert', 'expression'));
  const chain = compileText(certificate?.certChain, scope.at('certificate', 'certChain', 'expression'));
  return (activation) => {
    const [own, roots] = [leaf(activation), chain(activation)];
    return { certificate: own === '' && roots !== '' ? undefined : own, roots };
  };
}

function admitsAnyone({ identities, roots, additionalExtensions = {} }: NonNullable<Cosign['keyless']>): boolean {
  if (roots || Object.keys(additionalExtensions).length > 0) return false;
  return identities.length === 0 || identities.some((identity) => !Object.values(identity).some(Boolean));
}

function checkCosign({ key, certificate, keyless, tuf, trustedRoot }: Cosign, scope: Scope): void {
  if (!key && !certificate && !keyless)
    scope.refuse('cosign verifier needs to have one key, keyless or certificate fields set');
  if ([key, certificate, keyless].filter(Boolean).length > 1)
    scope.refuse('only one of key, keyless and certificate can be set: make an attestor of each');
  if (keyless && !trustedRoot && admitsAnyone(keyless))
    scope.at('keyless', 'identities').refuse('Required value: with no identity, anyone at all could sign');
  if (key && !key.data && !key.expression && !key.kms) scope.at('key').refuse('Required value: data or expression');
  if (key && !key.expression && isKmsKey(key.data || (key.kms ?? '')))
    scope.at('key', key.data ? 'data' : 'kms').refuse(NO_KMS);
  if (!HASHES.includes(key?.hashAlgorithm ?? ''))
    scope.at('key', 'hashAlgorithm').refuse('Invalid signature algorithm provided');
  if (tuf?.mirror || tuf?.root?.data || tuf?.root?.path) scope.at('tuf').refuse(NO_TUF);
}

function compileCosign(spec: Cosign, scope: Scope): Attestor {
  checkCosign(spec, scope);
  const { ctlog = {}, source = {}, annotations, key } = spec;
  const credential = compileCredential(spec, scope);
  const trustedRoot = compileText(spec.trustedRoot, scope.at('trustedRoot', 'expression'));
  const secrets = (names: string[]): SecretName[] =>
    fixedSecrets(names, scope.home, (message) => scope.refuse(message));
  return {
    pullSecrets: secrets(source.PullSecrets?.map(({ name }) => name) ?? []),
    keySecrets: secrets(secretIn(key?.data || (key?.kms ?? ''))),
    signer(activation) {
      const own = credential(activation);
      return (
        own && {
          type: 'cosign',
          accepts: 'anything',
          annotations,
          repository: source.repository,
          tagPrefix: source.tagPrefix,
          ignoreTlog: ctlog.insecureIgnoreTlog,
          rekorKey: ctlog.rekorPubKey,
          ignoreSct: ctlog.insecureIgnoreSCT,
          ctKey: ctlog.ctLogPubKey,
          tsaChain: ctlog.tsaCertChain,
          trustedRoot: trustedRoot(activation),
          ...own,
        }
      );
    },
  };
}

export function compileAttestor({ cosign, notary }: CelAttestor, scope: Scope): Attestor {
  if (cosign && notary) scope.refuse('only one of cosign and notary can be set: make an attestor of each');
  if (cosign) return compileCosign(cosign, scope.at('cosign'));
  if (!notary) scope.refuse('Required value: cosign or notary');
  const certificates = compileText(notary?.certs, scope.at('notary', 'certs', 'expression'));
  const tsaCertificates = compileText(notary?.tsaCerts, scope.at('notary', 'tsaCerts', 'expression'));
  return {
    pullSecrets: [],
    keySecrets: [],
    signer: (activation) => ({
      type: 'notary',
      certificates: certificates(activation),
      tsaCertificates: tsaCertificates(activation),
    }),
  };
}
