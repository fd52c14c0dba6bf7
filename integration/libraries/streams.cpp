// Uses streams, for comparison with what libc++'s own print on the host.
#include <bitset>
#include <climits>
#include <complex>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <sstream>

namespace {

using std::cout;

struct Point {
  int x, y;
};

std::ostream &operator<<(std::ostream &stream, Point point) {
  return stream << '(' << point.x << ", " << point.y << ')';
}

class Shouting : public std::streambuf {
  int overflow(int character) override {
    cout.put(static_cast<char>(character >= 'a' ? character - 'a' + 'A' : character));
    return character;
  }
};

struct Early {
  Early() { cout << "cout works in a constructor\n"; }
  ~Early() { cout << "and in a destructor" << std::endl; }
} early;

void output() {
  using std::ios;
  for (const ios::fmtflags flags :
       {ios::dec | ios::showpos, ios::hex | ios::showbase | ios::internal,
        ios::hex | ios::uppercase | ios::showbase | ios::left | ios::scientific,
        ios::oct | ios::showbase | ios::fixed, ios::dec | ios::internal | ios::showpoint,
        ios::floatfield}) {
    std::ostringstream text;
    text.flags(flags);
    text << std::setfill('*') << std::setprecision(3);
    const auto field = [&](auto value) { text << std::setw(9) << value << ' '; };
    field(0), field(-255), field(short{-2}), field(255U), field(LLONG_MIN);
    field(-1.0), field(1234.5678F), field(1e50), field('c'), field("text");
    cout << text.str() << '\n';
  }
  cout << Point{1, -2} << std::string(" string ") << std::string_view("view ") << std::bitset<6>(5)
       << ' ' << std::setw(12) << std::complex<float>(1.5, -2) << ' ' << nullptr << ' '
       << reinterpret_cast<void *>(0xbeef) << ' ' << static_cast<unsigned char>('u') << std::hex
       << 255 << true << std::boolalpha << false << std::noboolalpha << std::dec << '\n';
  const int values[] = {1, 2, 3};
  std::copy(values, values + 3, std::ostream_iterator<int>(cout, ";"));
  cout << (std::ostringstream() << "temporary " << 1).str() << '\n';

  std::ostringstream edited("0123456789");
  edited << "ab";
  edited.seekp(-1, ios::end) << "XYZ";
  cout << edited.str() << ' ' << edited.tellp() << '\n';

  Shouting buffer;
  std::ostream(&buffer) << "a buffer of our own " << 1e-7 << '\n';
}

template <class T>
void read(const char *text, std::ios_base &(*manipulator)(std::ios_base &) = std::dec) {
  std::istringstream stream(text);
  T value{1};
  stream >> manipulator >> value;
  cout << '[' << text << "] " << value << ' ' << stream.fail() << stream.eof() << '\n';
}

void input() {
  for (const char *text :
       {" 12 ", "-7", "+3,", "", "-", "z", "32768", "-32768", "-32769", "99999999999999999999"}) {
    read<short>(text);
    read<unsigned long>(text);
  }
  read<int>("0xfF", std::hex);
  read<int>("17", std::oct);
  for (const char *text : {"1.5e2,", "-.25", "1e", ".", "1e99"})
    read<float>(text);
  for (const char *text : {"true", "false ", "tru"})
    read<bool>(text, std::boolalpha);
  read<bool>("0");
  read<bool>("2 ");

  std::stringstream both;
  both << "word  x,next line\n\nlast";
  std::string word, line;
  char letter = 0;
  both >> word >> letter;
  cout << word << letter << both.tellg() << static_cast<char>(both.peek());
  both.ignore(9, ',').unget() >> std::ws;
  while (std::getline(both, line))
    cout << '<' << line << '>';
  both.clear();
  char start[4];
  both.seekg(0).getline(start, sizeof start);
  cout << start << both.gcount() << both.fail() << '\n';

  int whole = 0;
  double real = 0;
  std::getline(std::cin, line).ignore(100, '\n') >> whole >> real >> word;
  cout << line << '|' << whole << '|' << real << '|' << word << '|' << std::cin.eof() << '\n';
}

} // namespace

int main() {
  output();
  input();
  std::cerr << "to cerr " << 1 << std::endl;
}
