/* Finds the strongest tone of a real signal. */
#include <math.h>
#include <stdio.h>
#include <undula/undula.h>

int main(void) {
  float signal[1000];
  float spectrum[501][2];
  for (int i = 0; i < 1000; ++i) signal[i] = cosf(0.31415927F * (float)i);

  const int64_t length = 1000;
  const undula_transform transform = {.rank = 1, .shape = &length, .kind = UNDULA_REAL_TO_COMPLEX};
  undula_plan* plan = NULL;
  if (undula_plan_transform(&transform, NULL, &plan) != UNDULA_OK ||
      undula_execute(plan, signal, sizeof signal, NULL, 0, spectrum, sizeof spectrum) !=
          UNDULA_OK) {
    fprintf(stderr, "error: %s\n", undula_last_error());
    return 1;
  }
  undula_destroy(plan);

  int best = 0;
  for (int k = 1; k <= 500; ++k) {
    if (hypotf(spectrum[k][0], spectrum[k][1]) > hypotf(spectrum[best][0], spectrum[best][1]))
      best = k;
  }
  printf("The strongest tone is in bin %d\n", best);
  return 0;
}
