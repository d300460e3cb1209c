needs: [rspec, rubocop, bundle]
fixtures:
  # minitest's own tests, which come with Ruby.
  minitest: |
    cp -r /usr/lib/ruby/gems/3.1.0/gems/minitest-5.15.0/test .
    cp -r /usr/lib/ruby/gems/3.1.0/gems/minitest-5.15.0/lib .
  # Debian's gems come without their specs, so these are made here.
  shop: |
    mkdir lib spec
    cat > lib/cart.rb <<'RB'
    class Cart
      PRICES = { tea: 3, jam: 5 }.freeze
      def initialize(*items) = @items = items
      def total = @items.sum { |item| PRICES.fetch(item) }
      def receipt = { items: @items, total: total }
    end
    RB
    cat > spec/cart_spec.rb <<'RB'
    require 'cart'

    RSpec.describe Cart do
      describe '#total' do
        (1..30).each do |count|
          it("adds up #{count} teas") { expect(Cart.new(*[:tea] * count).total).to eq(3 * count) }
        end
        it 'knows jam' do
          expect(Cart.new(:jam).total).to eq(5)
        end
      end

      it 'makes a receipt' do
        expect(Cart.new(:jam).receipt).to eq(items: [:jam], total: 5)
      end
      xit('takes coupons') { raise }
    end
    RB
cases:
  - name: rspec passes, each by name
    fixture: shop
    command: rspec --format documentation
    keeps: ['33 examples, 0 failures, 1 pending']
  - name: rspec fails
    fixture: shop
    setup: "sed -i 's/tea: 3, jam: 5/jam: 4/' lib/cart.rb"
    command: rspec
    keeps: ['key not found: :tea', 'cart\.rb:4', 'expected: 5', 'got: 4', 'cart_spec\.rb:9', 32 failures]
  - name: minitest passes, each by name
    fixture: minitest
    command: ruby -Ilib:test test/minitest/test_minitest_mock.rb -v --seed 1
    keeps: ['\d+ runs, \d+ assertions, 0 failures']
  - name: minitest fails
    fixture: minitest
    setup: sed -i 's/^    def verify$/&\n      @actual_calls.fetch(:none)/' lib/minitest/mock.rb
    command: ruby -Ilib:test test/minitest/test_minitest_mock.rb --seed 1
    keeps: ['key not found: :none', 'mock\.rb:\d+', test_mock_is_a_blank_slate|test_verify, '\d+ errors']
  - name: rubocop
    fixture: minitest
    command: rubocop --cache false lib/minitest/mock.rb
    keeps: [Style/MethodDefParentheses, '\d+ offenses detected']
  - name: bundle install
    fixture: shop
    setup: printf 'gem "rspec"\ngem "rubocop"\ngem "railties"\n' > Gemfile
    command: bundle install --local
    keeps: [Bundle complete]
