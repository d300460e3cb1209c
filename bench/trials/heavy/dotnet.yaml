needs: [dotnet]
defaults: {ignore: [bin, obj]}
fixtures:
  # Python.NET's runtime, built for a framework that comes with the SDK.
  pythonnet: |
    tar xf "$RTK_TRIALS_HOME"/projects/pythonnet-3.0.5.tar.gz --strip-components=3 pythonnet-3.0.5/src/runtime
    rm -f ./*.csproj Directory.Build.props
    echo '<configuration><packageSources><clear/></packageSources></configuration>' > nuget.config
    echo 'namespace System.Diagnostics.CodeAnalysis;
      class MemberNotNullWhenAttribute : Attribute { public MemberNotNullWhenAttribute(bool b, params string[] m) {} }' > Polyfill.cs
    cat > Python.Runtime.csproj <<'XML'
    <Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
      <TargetFramework>netstandard2.1</TargetFramework><Nullable>enable</Nullable>
      <LangVersion>10</LangVersion><RunAnalyzers>false</RunAnalyzers><AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    </PropertyGroup></Project>
    XML
  # The real VSTest runs these tests. Test frameworks come from NuGet, so a small adapter stands in for one.
  shop: |
    echo '<configuration><packageSources><clear/></packageSources></configuration>' > nuget.config
    cat > Shop.TestAdapter.csproj <<'XML'
    <Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup>
        <TargetFramework>net9.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings><IsTestProject>true</IsTestProject>
        <GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>
        <SatelliteResourceLanguages>en</SatelliteResourceLanguages><NoWarn>MSB3277</NoWarn>
      </PropertyGroup>
      <ItemGroup>
        <Reference Include="$(MSBuildToolsPath)/testhost.dll;$(MSBuildToolsPath)/Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
      </ItemGroup>
    </Project>
    XML
    cat > Adapter.cs <<'CS'
    using System.Reflection;
    using Microsoft.VisualStudio.TestPlatform.ObjectModel;
    using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
    using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

    [FileExtension(".dll"), DefaultExecutorUri("executor://shop"), ExtensionUri("executor://shop")]
    public class Adapter : ITestDiscoverer, ITestExecutor {
        public void Cancel() {}
        public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink k) {}
        public void RunTests(IEnumerable<TestCase> tests, IRunContext c, IFrameworkHandle handle) {}
        public void RunTests(IEnumerable<string> sources, IRunContext c, IFrameworkHandle handle) {
            foreach (var method in typeof(Shop.CartTests).GetMethods(BindingFlags.Public | BindingFlags.Static))
            foreach (var count in Enumerable.Range(1, method.Name == "TotalGrowsWithCount" ? 30 : 2)) {
                var test = new TestCase($"Shop.CartTests.{method.Name}(count: {count})", new Uri("executor://shop"), sources.First());
                var result = new TestResult(test) { Outcome = TestOutcome.Passed, Duration = TimeSpan.FromMilliseconds(3) };
                var printed = new StringWriter();
                Console.SetOut(printed);
                try { method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [count], null); }
                catch (NotImplementedException) { result.Outcome = TestOutcome.Skipped; }
                catch (Exception error) {
                    (result.Outcome, result.ErrorMessage) = (TestOutcome.Failed, $"{error.GetType()} : {error.Message}");
                    result.ErrorStackTrace = string.Join("\n", error.StackTrace.Split('\n').SkipLast(1));
                    result.Messages.Add(new TestResultMessage(TestResultMessage.StandardOutCategory, printed.ToString()));
                }
                handle.RecordResult(result);
            }
        }
    }
    CS
    cat > Cart.cs <<'CS'
    namespace Shop;
    public class Cart {
        static readonly Dictionary<string, int> Prices = new() { ["tea"] = 3, ["jam"] = 5 };
        readonly List<string> items = [];
        public Cart Add(string item, int count) { items.AddRange(Enumerable.Repeat(item, count)); return this; }
        public int Total() => items.Sum(item => Prices[item]);
    }
    CS
    cat > CartTests.cs <<'CS'
    namespace Shop;
    public static class CartTests {
        static void Equal(int expected, int actual) {
            if (expected != actual) throw new Exception($"Values differ\nExpected: {expected}\nActual:   {actual}");
        }
        public static void TotalGrowsWithCount(int count) => Equal(3 * count, new Cart().Add("tea", count).Total());
        public static void JamCostsFive(int count) {
            Console.WriteLine($"adding {count} jars");
            Equal(5 * count, new Cart().Add("jam", count).Total());
        }
        public static void Coupons(int count) => throw new NotImplementedException();
    }
    CS
cases:
  - name: build with warnings
    fixture: pythonnet
    command: dotnet build
    keeps: [Build succeeded, '\d+ Warning', CS0108, CS0659]
  - name: build for a newer framework fails
    fixture: pythonnet
    setup: sed -i 's/netstandard2.1/net9.0/' ./*.csproj && rm Polyfill.cs
    command: dotnet build
    keeps: [NewReference\.cs, CS8170, SYSLIB0011, CS8352, pyargs, FAILED, 50 Error]
  - name: restore without the package
    fixture: shop
    setup: sed -i 's|<ItemGroup>|&<PackageReference Include="Shop.Money" Version="1.2.0" />|' ./*.csproj
    command: dotnet restore
    keeps: [NU1100, Shop\.Money]
  - name: format check
    fixture: shop
    command: dotnet format whitespace --verify-no-changes
    keeps: [WHITESPACE, Cart\.cs, CartTests\.cs, Adapter\.cs]
  - name: tests pass
    fixture: shop
    command: dotnet test
    keeps: ['(?i)Passed: +32|32 passed', '(?i)Skipped: +2|2 skipped']
  - name: tests pass, each by name
    fixture: shop
    command: dotnet test --logger 'console;verbosity=normal'
    keeps: ['Passed: +32|32 passed']
  - name: many tests fail for one cause
    fixture: shop
    setup: sed -i 's/\["tea"\] = 3, //; s/= 5 }/= 4 }/' Cart.cs
    command: dotnet test
    keeps: ["key 'tea' was not present", 'Cart\.cs:(line )?6', 'Expected: 10', 'Actual: +8', adding 2 jars, 'Failed: +32|32 failed']
