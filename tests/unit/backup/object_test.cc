#include <gmock/gmock.h>
#include <zstd.h>

#include "backup/format/block_cipher.h"
#include "backup/format/bytes.h"
#include "backup/format/delta.h"
#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "lib/base/base64.h"
#include "lib/pki/digest.h"
#include "support/one_object.h"

// The bytes of one object: its envelope, its keys, and a delta's content.
namespace quorate::backup {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

constexpr size_t kBlock = 1 << 20;
constexpr size_t kEndBytes = 8 + BlockCipher::kTagBytes;

class TextSink final : public Sink {
 public:
  explicit TextSink(std::string& text) : text_(text) {}
  Status write(std::string_view bytes) override {
    text_ += bytes;
    return {};
  }
  Status finish() override { return {}; }

 private:
  std::string& text_;
};

class TextSource final : public Source {
 public:
  explicit TextSource(std::string_view text) : text_(text) {}
  Result<size_t> read(std::span<char> buffer) override {
    const size_t count = text_.copy(buffer.data(), std::min<size_t>(buffer.size(), 70'001));
    text_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view text_;
};

Key key(char letter) { return {std::string("key-") + letter, std::string(32, letter)}; }

std::string sealed(std::string_view content, const Keyring& keyring = {}, const std::string& name = "object") {
  std::string stored;
  const auto sink = seal(std::make_unique<TextSink>(stored), name, keyring);
  const size_t first = std::min<size_t>(content.size(), 5);
  EXPECT_TRUE(sink->write(content.substr(0, first)) && sink->write(content.substr(first)) && sink->finish());
  return stored;
}

// The content, or "Code: message".
std::string opened(std::string_view stored, const Keyring& keyring = {}, int64_t limit = kLargestContent,
                   size_t piece = 1000) {
  const auto source = unseal(std::make_unique<TextSource>(stored), "object", keyring, limit);
  std::string content;
  std::string buffer(piece, '\0');
  while (true) {
    const auto count = source->read(buffer);
    if (!count) {
      EXPECT_FALSE(source->read(buffer)) << "a failure must not turn into an end";
      return name_of(count.error().code) + ": " + count.error().message();
    }
    if (*count == 0) return content;
    content.append(buffer, 0, *count);
  }
}

auto is_damaged(const std::string& cause = "") {
  return AllOf(StartsWith("DamagedObject"), HasSubstr("read object"), HasSubstr(cause));
}

size_t header_size(std::string_view stored) { return 12 + ByteReader(stored.substr(10)).number<uint16_t>() + 8; }

// An object in the clear whose tags are sound, whatever its one block says.
std::string with_block(std::string_view content, uint32_t stated_size) {
  std::string stored = sealed("");
  stored.resize(header_size(stored));
  BlockCipher cipher("", stored);
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  for (auto [block, size] : {std::pair(frame, stated_size), {"", 0}}) {
    std::string lead;
    append_number(lead, static_cast<uint32_t>(block.size()));
    append_number(lead, size);
    block.resize(block.size() + BlockCipher::kTagBytes);
    EXPECT_TRUE(cipher.seal(lead, block));
    stored += lead + block;
  }
  return stored;
}

class Envelope : public testing::TestWithParam<bool> {
 protected:
  const Keyring keyring_ = GetParam() ? Keyring{{key('a')}} : Keyring{};
};
INSTANTIATE_TEST_SUITE_P(InTheClearAndEncrypted, Envelope, testing::Bool());

TEST_P(Envelope, GivesBackContentOfAnySizeToReadsOfAnySize) {
  const std::string noise = pki::random_hex(2 * kBlock);
  for (const size_t size : {size_t{0}, size_t{1}, kBlock - 1, kBlock, kBlock + 1, 3 * kBlock + 7}) {
    const std::string content = noise.substr(0, size);
    const std::string stored = sealed(content, keyring_);
    EXPECT_LT(stored.size(), 200 + size * 2 / 3);
    for (const size_t piece : {size_t{1000}, 2 * kBlock}) {
      EXPECT_TRUE(opened(stored, keyring_, kLargestContent, piece) == content) << size;
    }
  }
}

TEST_P(Envelope, NoticesEveryCutEveryFlippedBitAndAnyAddition) {
  const std::string stored = sealed("some content", keyring_);
  for (size_t at = 0; at < stored.size(); ++at) {
    EXPECT_THAT(opened(stored.substr(0, at), keyring_), is_damaged("cut short at byte " + std::to_string(at)));
    for (int bit = 0; bit < 8; ++bit) {
      std::string altered = stored;
      altered[at] = static_cast<char>(altered[at] ^ (1 << bit));
      EXPECT_THAT(opened(altered, keyring_), is_damaged()) << at;
    }
  }
  EXPECT_THAT(opened(stored + "x", keyring_), is_damaged("goes on after its end"));
}

TEST_P(Envelope, NoticesBlocksThatAreDroppedSwappedOrFromAnotherObject) {
  const std::string content(2 * kBlock, 'x');
  const std::string stored = sealed(content, keyring_);
  const std::string header = stored.substr(0, header_size(stored));
  const size_t size = (stored.size() - header.size() - kEndBytes) / 2;
  const std::string first = stored.substr(header.size(), size);
  const std::string second = stored.substr(header.size() + size, size);
  const std::string end = stored.substr(stored.size() - kEndBytes);
  ASSERT_TRUE(opened(header + first + second + end, keyring_) == content);
  const std::string foreign = sealed(content, keyring_).substr(header.size(), size);
  for (const std::string& blocks : {first, second + first, first + first, foreign + second}) {
    EXPECT_THAT(opened(header + blocks + end, keyring_).substr(0, 200), is_damaged("has been altered"));
  }
}

TEST_P(Envelope, IsBoundToItsName) {
  EXPECT_THAT(opened(sealed("content", keyring_, "other"), keyring_), is_damaged("it was written as other"));
}

TEST_P(Envelope, HidesItsContentOnlyWithAKey) {
  EXPECT_EQ(sealed("some content", keyring_).find("some content") == std::string::npos, GetParam());
}

TEST_P(Envelope, ALaterVersionIsNamedAndIsNotDamage) {
  std::string stored = sealed("content", keyring_);
  const size_t covered = header_size(stored) - 8;
  stored[8] = 2;
  stored.replace(covered, 8, derive("", stored.substr(0, covered)), 0, 8);
  EXPECT_THAT(opened(stored, keyring_), AllOf(StartsWith("UnknownFormat"), HasSubstr("it is in format 2")));
}

TEST(Decompression, StopsAtTheLimit) {
  const std::string stored = sealed(std::string(3 * kBlock, '\0'));
  EXPECT_EQ(opened(stored, {}, 3 * kBlock).size(), 3 * kBlock);
  EXPECT_THAT(opened(stored, {}, 3 * kBlock - 1).substr(0, 200), is_damaged("more than the 3145727 bytes"));
}

TEST(Decompression, TakesNoBlockThatIsLargerThanItSaysOrThanTheFormatAllows) {
  ASSERT_EQ(opened(with_block("content", 7)), "content");
  const std::string large(8 * kBlock, '\0');
  EXPECT_THAT(opened(with_block(large, 100)), is_damaged("does not expand to the size"));
  EXPECT_THAT(opened(with_block("content", 100)), is_damaged("does not expand to the size"));
  EXPECT_THAT(opened(with_block(large, large.size())).substr(0, 200), is_damaged());
}

TEST(Keys, TheFirstSealsAndAnyOpensUnderAnyName) {
  const std::string stored = sealed("content", {{key('a'), key('b')}});
  EXPECT_EQ(opened(stored, {{key('b'), {"renamed", key('a').secret}}}), "content");
  EXPECT_EQ(opened(sealed("content"), {{key('a')}}), "content");
  for (const Keyring& wrong : {Keyring{}, Keyring{{key('b')}}, Keyring{{{"key-a", key('b').secret}}}}) {
    EXPECT_THAT(opened(stored, wrong), AllOf(StartsWith("WrongKey"), HasSubstr("'key-a'")));
  }
}

TEST(Keys, AreRawHexOrBase64WithOrWithoutALineEnd) {
  const std::string secret = std::string(31, 'z') + "\n";
  std::string hex;
  for (int count = 0; count < 31; ++count) hex += "7a";
  for (const std::string& text : {secret, hex + "0A", base64_encode(secret)}) {
    for (const char* end : {"", "\n", "\r\n"}) {
      const auto keyring = parse_keyring({{"only", text + end}});
      ASSERT_TRUE(keyring) << text;
      EXPECT_EQ(keyring->keys.at(0).secret, secret);
    }
  }
  EXPECT_EQ(parse_keyring({{"a", secret}, {"b", secret}, {"current", "b\n"}})->keys.at(0).name, "b");
}

TEST(Keys, ThatAreMalformedOrAmbiguousAreRefusedAndNeverQuoted) {
  const std::string secret(32, 'z');
  for (const auto& entries : std::vector<std::map<std::string, std::string>>{{{"a", ""}},
                                                                             {{"a", "zzzz"}},
                                                                             {{"a", secret + secret}},
                                                                             {{"a", secret}, {"b", secret}},
                                                                             {{"a", secret}, {"current", "b"}},
                                                                             {{"current", secret}}}) {
    const auto keyring = parse_keyring(entries);
    ASSERT_TRUE(keyring.failed_with(Code::InvalidKey));
    EXPECT_THAT(keyring.error().message(), Not(HasSubstr("zzzz")));
  }
}

class DeltaContent : public testing::Test {
 protected:
  DeltaContent() {
    const std::vector<Change> changes{{false, "put"}, {true, "gone"}};
    writer_.add({5, Time(20ms), changes});
    writer_.add({6, Time(10ms), std::span(changes).last(1)});
    writer_.leases() = {{-7, 60}, {8, 0}};
    TextSink sink(content_);
    EXPECT_TRUE(writer_.write_to(sink));
  }

  Status read(std::string_view content, const DeltaObject& object) {
    TextSource source(content);
    return delta_.read(source, object);
  }

  DeltaWriter writer_;
  std::string content_;
  Delta delta_;
};

TEST_F(DeltaContent, CountsAsStoredInALockedBucketOnlyIfItIsThereAlready) {
  test::OneObject store;
  store.is_locked = true;
  EXPECT_FALSE(write_delta(store, {}, {}, writer_));
  store.is_locked = false;
  ASSERT_TRUE(write_delta(store, {}, {}, writer_));
  store.is_locked = true;
  EXPECT_TRUE(write_delta(store, {}, {}, writer_));
}

TEST_F(DeltaContent, KeepsChangesAndLeasesAndItsTimesNeverGoBack) {
  ASSERT_TRUE(read(content_, writer_.extent()));
  EXPECT_THAT(delta_.leases(), ElementsAre(Pair(-7, 60), Pair(8, 0)));
  ASSERT_EQ(delta_.revisions().size(), 2);
  EXPECT_THAT(delta_.revisions()[0].changes,
              ElementsAre(testing::FieldsAre(false, "put"), testing::FieldsAre(true, "gone")));
  EXPECT_EQ(delta_.revisions()[1].number, 6);
  EXPECT_EQ(delta_.revisions()[1].time, Time(20ms));
}

TEST_F(DeltaContent, MustBeTheWholeRevisionsOfItsName) {
  for (size_t size = 0; size < content_.size(); ++size) {
    EXPECT_TRUE(read(content_.substr(0, size), writer_.extent()).failed_with(Code::DamagedObject)) << size;
    EXPECT_TRUE(delta_.revisions().empty());
  }
  for (const DeltaObject& other : {DeltaObject{4, 6}, DeltaObject{5, 5}, DeltaObject{5, 7}}) {
    EXPECT_TRUE(read(content_, other).failed_with(Code::DamagedObject));
  }
  EXPECT_TRUE(read("\xff\xff\xff\xff", writer_.extent()).failed_with(Code::DamagedObject));
}

TEST_F(DeltaContent, MustHoldTimesThatAreInTheCalendarAndDoNotGoBack) {
  constexpr size_t kFirstTime = 4 + 2 * 16 + 8;
  const auto with_first_time = [&](int64_t time) {
    std::string bytes;
    append_number(bytes, time);
    return read(std::string(content_).replace(kFirstTime, bytes.size(), bytes), writer_.extent());
  };
  EXPECT_TRUE(with_first_time(19));
  EXPECT_TRUE(with_first_time(21).failed_with(Code::DamagedObject));
  EXPECT_TRUE(with_first_time(INT64_MIN).failed_with(Code::DamagedObject));
}

TEST(Heartbeat, WithAnImpossibleTimeOrNumberIsDamaged) {
  const History history{.sequence = 1, .cluster_id = "a1"};
  const auto read = [&](std::string_view content) {
    test::OneObject store;
    EXPECT_TRUE(write_object(store, heartbeat_key(history), {}, content));
    return read_heartbeat(store, history);
  };
  EXPECT_TRUE(read(R"({"revision": 9, "time": 1798192515437})"));
  for (const char* content :
       {R"({"revision": 9, "time": 144444798192515437})", R"({"written": -9223372036854775808})", R"({"period": -1})",
        R"({"revision": 9223372036854775807})", R"({"epoch": 9223372036854775807})", R"({"answeredRevision": -1})"}) {
    EXPECT_TRUE(read(content).failed_with(Code::DamagedObject)) << content;
  }
}

}  // namespace
}  // namespace quorate::backup
