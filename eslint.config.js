import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const SOURCE = ['deploy/src/**/*.ts', 'services/*/src/**/*.ts', 'machines/src/**/*.ts', 'shared/*/src/**/*.ts'];
const PAGE = ['services/console/page/**/*.{ts,tsx}'];
const TESTS = ['**/*.test.ts', '**/*.test-support.ts'];
const IO_LIBRARIES = ['nats', '@kubernetes/client-node', 'pino', 'prom-client'];

const depConstraints = [
  { sourceTag: 'layer:cli', onlyDependOnLibsWithTags: ['layer:service', 'layer:machines', 'layer:shared'] },
  { sourceTag: 'layer:service', onlyDependOnLibsWithTags: ['layer:machines', 'layer:shared'] },
  { sourceTag: 'layer:machines', onlyDependOnLibsWithTags: ['layer:shared'], bannedExternalImports: IO_LIBRARIES },
  { sourceTag: 'layer:shared', onlyDependOnLibsWithTags: ['layer:shared'], bannedExternalImports: ['xstate'] },
  { sourceTag: 'pure', onlyDependOnLibsWithTags: ['pure'], bannedExternalImports: IO_LIBRARIES },
  { sourceTag: 'layer:test', onlyDependOnLibsWithTags: ['layer:shared', 'layer:machines'] },
];

export default tseslint.config(
  { ignores: ['dist', 'release', '.nx', '.reeve', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.strict,
  {
    languageOptions: { globals: globals.node },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': ['error', { depConstraints }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-new-func': 'error',
    },
  },
  {
    files: [...SOURCE, ...PAGE],
    ignores: TESTS,
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      'max-depth': ['error', 4],
      'max-params': ['error', 4],
    },
  },
  {
    files: PAGE,
    ignores: TESTS,
    languageOptions: { globals: globals.browser, parserOptions: { project: './services/console/page/tsconfig.json' } },
  },
  // Scripts belong to no layer: nothing imports them, and the references describe every service.
  { files: ['scripts/**'], rules: { '@nx/enforce-module-boundaries': 'off' } },
  { files: [...TESTS, 'test/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
);
