import { defineConfig } from 'vitest/config';

const onRealStack = {
  testTimeout: 180_000,
  hookTimeout: 180_000,
  // Concurrent tests on a stack mostly wait.
  maxConcurrency: 16,
  globalSetup: 'test/harness/install-programs.ts',
};

export default defineConfig({
  test: {
    // A stack is seven processes: more than two side by side starve each other on a small machine.
    maxWorkers: 2,
    projects: [
      // No test mocks a module, so files can share the modules that they have loaded.
      {
        test: {
          name: 'unit',
          include: ['{services,machines,shared,test/faults}/**/*.test.ts'],
          isolate: false,
          testTimeout: 60_000,
        },
      },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], ...onRealStack, sequence: { groupOrder: 1 } } },
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], ...onRealStack, sequence: { groupOrder: 1 } } },
      { test: { name: 'long', include: ['test/long/**/*.test.ts'], ...onRealStack, sequence: { groupOrder: 2 } } },
      {
        test: { name: 'browser', include: ['test/browser/**/*.test.ts'], ...onRealStack, sequence: { groupOrder: 4 } },
      },
      { test: { name: 'corpus', include: ['test/corpus/**/*.test.ts'], ...onRealStack, sequence: { groupOrder: 3 } } },
    ],
  },
});
