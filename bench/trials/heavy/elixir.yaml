needs: [mix]
defaults: {ignore: [_build]}
fixtures:
  # No registry that the trials use has an Elixir project with its tests, so this one is made here.
  shop: |
    mkdir -p lib test vendor/money/lib
    project() { echo "defmodule $1.MixProject do use Mix.Project
      def project, do: [app: :$2, version: \"0.1.0\", deps: [$3]]
      def application, do: [extra_applications: [:logger]] end"; }
    project Shop shop '{:money, path: "vendor/money"}' > mix.exs
    project Money money > vendor/money/mix.exs
    cat > vendor/money/lib/money.ex <<'EX'
    defmodule Money do
      def sum(prices), do: Enum.reduce(prices, 0, &add/2)
      defp add(price, total) when is_integer(price), do: price + total
    end
    EX
    cat > lib/cart.ex <<'EX'
    defmodule Shop.Cart do
      require Logger
      @prices %{tea: 3, jam: 5}

      @doc """
          iex> Shop.Cart.total([:jam])
          5
      """
      def total(items), do: items |> Enum.map(&Map.fetch!(@prices, &1)) |> Money.sum()

      def receipt(items, options \\ []) do
        if items == [], do: Logger.warning("empty cart #{System.unique_integer([:positive])}")
        %{items: items, total: total(items)}
      end

      def page(items) do
        style = Enum.map_join(1..40, " ", &".column-#{&1} { width: #{&1}em; }")
        "<html><head><style>#{style}</style></head><body><p>Total: #{total(items)}</p></body></html>"
      end
    end
    EX
    echo 'ExUnit.start(seed: 0)' > test/test_helper.exs
    cat > test/cart_test.exs <<'EX'
    defmodule Shop.CartTest do
      use ExUnit.Case
      alias Shop.Cart
      doctest Cart

      for count <- 1..30 do
        test "#{count} teas", do: assert(Cart.total(List.duplicate(:tea, unquote(count))) == 3 * unquote(count))
      end

      describe "receipt" do
        test "lists the items" do
          assert Cart.receipt([:jam]) == %{items: [:jam], total: 5}
        end

        test "of an empty cart" do
          for _ <- 1..12, do: assert(Cart.receipt([]).total == 0)
        end

        @tag :capture_log
        test "after an empty one" do
          Cart.receipt([])
          assert %{total: 10} = Cart.receipt([:jam, :jam])
        end
      end

      test "page has the total", do: assert(Cart.page([:jam]) =~ "Total: 5")
      test "page has a paragraph", do: assert(Cart.page([:jam]) =~ "<p>Total: 5</p>")

      @tag :skip
      test "coupons", do: flunk()
    end
    EX
cases:
  - name: tests pass
    fixture: shop
    command: mix test
    keeps: ['36 tests, 0 failures', 1 skipped, 'variable "options" is unused', 'cart\.ex:11', empty cart]
  - name: tests pass, each by name
    fixture: shop
    command: mix test --trace
    keeps: ['36 tests, 0 failures']
  - name: many tests fail
    fixture: shop
    setup: "sed -i 's/tea: 3, jam: 5/jam: 4/' lib/cart.ex"
    command: mix test
    keeps: ['key :tea not found', 'cart_test\.exs:12', 'total: 4', 'Total: 4', '35 failures']
  - name: compile fails
    fixture: shop
    setup: sed -i 's/total(items)}/totals(items)}/' lib/cart.ex
    command: mix compile
    keeps: [undefined function totals/1, 'cart\.ex', CompileError|Compilation error]
