/**
 * A reporter that names each skipped test with its reason. It fails the run if a test was retried,
 * was skipped without a reason, or was skipped at all in CI.
 */
export class NothingHidden {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onTestRunEnd(modules, _errors, ending) {
    // A failed set-up or an interruption also skips tests, and has failed the run already.
    if (ending !== 'passed') return;
    const chosen = this.vitest.getGlobalTestNamePattern() ?? /(?:)/;
    for (const module of modules)
      for (const test of module.children.allTests()) {
        if (!chosen.test(test.fullName.replaceAll(' > ', ' '))) continue;
        const { state, note } = test.result();
        if (state === 'skipped') this.tell(test, `skipped: ${note ?? 'no reason'}`, !note || process.env.CI);
        else if (test.options.retry) this.tell(test, 'may be retried', true);
      }
  }

  tell(test, what, isFailure) {
    const place = `${test.module.relativeModuleId} > ${test.fullName}`;
    this.vitest.logger.error(`${isFailure ? 'FAIL' : 'SKIP'} ${place} (${what})`);
    if (isFailure) process.exitCode = 1;
  }
}
