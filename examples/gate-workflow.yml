# A GitHub Actions workflow that gates a change to your Collector's build manifest.
# Save it as .github/workflows/collector-gate.yml, and set the repository variable BYOO_GIT_URL.
name: Collector gate

on:
  pull_request:
    paths: [collector/**, dashboards/**, alerts/**]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: baseline
      - uses: actions/setup-go@v5
        with:
          go-version: stable

      - name: Install byoo
        env:
          BYOO_GIT_URL: ${{ vars.BYOO_GIT_URL }}
        run: cargo install --locked --git "$BYOO_GIT_URL" byoo

      - name: Build both Collectors
        run: |
          make -C baseline/collector otelcol
          make -C collector otelcol

      - name: Allow the namespaces that keep each Collector from the network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Gate
        run: |
          byoo gate \
            --baseline collector:baseline/collector/otelcol \
            --candidate collector:collector/otelcol \
            --queries dashboards --queries alerts \
            --markdown summary.md --html report.html --junit junit.xml

      - if: always()
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: collector-gate
          path: |
            report.html
            junit.xml
